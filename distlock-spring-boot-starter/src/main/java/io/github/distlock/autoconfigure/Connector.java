package io.github.distlock.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.redisson.RedisErrors;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.context.ApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.log.LogAccessor;

/** Opens the Redisson client, unless the application has its own, and says in the log which is used. */
final class Connector {
    private static final LogAccessor log = new LogAccessor(Connector.class);

    private final RedisSettings settings;
    private final ApplicationContext context;
    private final ConnectionChooser chooser;
    private @Nullable RedissonClient client;

    Connector(RedisSettings settings, ConnectionChooser chooser, ApplicationContext context) {
        this.chooser = chooser;
        this.settings = settings;
        this.context = context;
    }

    RedissonClient connect() {
        RedisProperties redis = settings.values();
        Connection connection = chooser.choose();
        Config config =
                connection == null ? readFile(requireNonNull(redis.config())) : RedissonConfigs.of(connection, redis);
        config.setLazyInitialization(config.isLazyInitialization() || redis.lazy() || !chooser.expectsRedis());
        context.getBeanProvider(RedissonCustomizer.class)
                .orderedStream()
                .forEach(customizer -> customizer.customize(config));
        String description =
                connection == null ? "the file " + redis.config() + " from redis.config" : connection.toString();
        log.info("Redis: " + description + (config.isLazyInitialization() ? ", connected at first use" : ""));
        try {
            client = Redisson.create(config);
            return client;
        } catch (RuntimeException e) {
            String reason = RedisErrors.text(NestedExceptionUtils.getMostSpecificCause(e));
            throw new SetupException(
                    "Could not connect to Redis (" + description + "): " + reason,
                    reason.matches("(?s).*(AUTH|WRONGPASS).*")
                            ? loginAdvice(connection == null ? "that file" : connection.source())
                            : "Start Redis or correct its address. Set redis.mode: embedded for development, or redis.lazy: true to start without it");
        }
    }

    /** Logs that the client in use is the application's, if it is, and what a client of ours was made without. */
    void announce(StoreSettings stores) {
        List<String> unusable = settings.unusable();
        if (!unusable.isEmpty() && (client != null || !stores.redlock().nodes().isEmpty())) {
            log.warn("distlock takes these settings for the application's own, and uses its defaults: "
                    + String.join("; ", unusable));
        }
        if (client == null && settings.locateRedis()) {
            log.warn("Redis: the application's own RedissonClient bean. The connection under redis.* is not used.");
        } else if (client == null) {
            log.info("Redis: the application's own RedissonClient bean");
        }
    }

    private Config readFile(String location) {
        String yaml;
        try {
            yaml = context.getResource(location.strip()).getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new SetupException(
                    "redis.config is '" + location + "', which cannot be read",
                    "Give a location such as classpath:redisson.yml or file:config/redisson.yml",
                    e);
        }
        try {
            return Config.fromYAML(yaml);
        } catch (Exception e) {
            // Without the cause, which quotes the lines around the error. They may hold a password.
            throw new SetupException(
                    "redis.config is '" + location + "', which is not a configuration for this version of Redisson",
                    "Redisson 4 reads no retryInterval, for example, and has retryDelay in its place. Config.fromYAML shows the line");
        }
    }

    private static String loginAdvice(String source) {
        return source.matches("(the default of )?redis\\..*")
                ? "Check redis.username and redis.password, and for sentinels redis.sentinel-password"
                : "Check the username and the password in " + source + ", and those of any sentinels";
    }
}
