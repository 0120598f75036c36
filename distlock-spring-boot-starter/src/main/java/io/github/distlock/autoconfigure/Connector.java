package io.github.distlock.autoconfigure;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.redisson.RedisErrors;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.context.ApplicationContext;
import org.springframework.core.NestedExceptionUtils;

/** Opens the Redisson client, unless the application has its own, and says in the log which is used. */
final class Connector {
    private static final Log log = LogFactory.getLog(Connector.class);

    private final Settings settings;
    private final ApplicationContext context;
    private final ConnectionChooser chooser;
    private @Nullable RedissonClient client;

    Connector(Settings settings, ConnectionChooser chooser, ApplicationContext context) {
        this.chooser = chooser;
        this.settings = settings;
        this.context = context;
    }

    RedissonClient connect() {
        RedisProperties redis = settings.redis().values();
        Connection connection = chooser.choose();
        Config config = connection == null
                ? RedissonFile.read(requireNonNull(redis.config()), context)
                : RedissonConfigs.of(connection, redis);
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
    void announce() {
        List<String> unusable = settings.redis().unusable();
        if (!unusable.isEmpty() && (client != null || RedLockSetup.isConfigured(settings))) {
            log.warn("distlock takes these settings for the application's own, and uses its defaults: "
                    + String.join("; ", unusable));
        }
        if (client == null && settings.redis().locateRedis()) {
            log.warn("Redis: the application's own RedissonClient bean. The connection under redis.* is not used.");
        } else if (client == null) {
            log.info("Redis: the application's own RedissonClient bean");
        }
    }

    private static String loginAdvice(String source) {
        return source.matches("(the default of )?redis\\..*")
                ? "Check redis.username and redis.password, and for sentinels redis.sentinel-password"
                : "Check the username and the password in " + source + ", and those of any sentinels";
    }
}
