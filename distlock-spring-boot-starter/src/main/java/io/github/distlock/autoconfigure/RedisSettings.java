package io.github.distlock.autoconfigure;

import io.github.distlock.internal.Durations;
import io.github.distlock.internal.SetupException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.springframework.util.StringUtils;

/**
 * The properties under {@code redis}. Applications keep settings of their own there, so a value that we cannot use is
 * a mistake only if we connect by them. Until then it counts as unset.
 */
record RedisSettings(RedisProperties values, Map<String, SetupException> problems, PropertyNames properties) {
    /** Whether they say where Redis is, or try to. */
    boolean locateRedis() {
        return values.mode() != null
                || StringUtils.hasText(values.address())
                || StringUtils.hasText(values.config())
                || values.nodes().stream().anyMatch(node -> !node.matches("[\\s,]*"))
                || problems.keySet().stream()
                        .anyMatch(name -> name.matches("redis\\.(mode|address|config|nodes\\[.*)"));
    }

    /** What is wrong with each value that counts as unset. */
    List<String> unusable() {
        return problems.values().stream().map(SetupException::problem).toList();
    }

    /** For when we do connect by them. */
    void refuseUnusable() {
        if (!problems.isEmpty()) {
            throw problems.values().iterator().next();
        }
    }

    /** Throws {@link SetupException} for a value that is out of range. */
    static void check(String name, Object value) {
        switch (name) {
            case "redis.timeout", "redis.connect-timeout" -> Durations.positive(name, (Duration) value);
            case "redis.database" -> SetupException.unlessAtLeast(name, (Integer) value, 0, "0");
            case "redis.pool.min-idle", "redis.pool.subscription-size" ->
                SetupException.unlessAtLeast(name, (Integer) value, 1, "1");
            case "redis.pool" -> {
                RedisProperties.Pool pool = (RedisProperties.Pool) value;
                SetupException.unlessAtLeast("redis.pool.size", pool.size(), pool.minIdle(), "redis.pool.min-idle");
            }
            default -> {}
        }
    }
}
