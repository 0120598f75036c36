package io.github.distlock.autoconfigure;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.redisson.RedisErrors;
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
        OwnConnection own = new OwnConnection(settings);
        own.check();
        if (own.isSet() && !own.unknown().isEmpty()) {
            log.warn("distlock does not read " + own.unknown()
                    + ". Unless they are the application's own, check their names.");
        }
        String file = Settings.blankToNull(settings.redis().config());
        Connection connection = file == null ? chooser.choose(own) : null;
        Config config = connection == null
                ? RedissonConfigs.fromFile(requireNonNull(file), context)
                : RedissonConfigs.of(connection, settings.redis());
        config.setLazyInitialization(
                config.isLazyInitialization() || settings.redis().lazy() || !chooser.expectsRedis());
        context.getBeanProvider(RedissonCustomizer.class)
                .orderedStream()
                .forEach(customizer -> customizer.customize(config));
        String description = connection == null ? "the file " + file + " from redis.config" : connection.toString();
        log.info("Redis: " + description + (config.isLazyInitialization() ? ", connected at first use" : ""));
        try {
            client = Redisson.create(config);
            return client;
        } catch (RuntimeException e) {
            String reason = RedisErrors.text(NestedExceptionUtils.getMostSpecificCause(e));
            throw new SetupException(
                    "Could not connect to Redis (" + description + "): " + reason,
                    reason.matches("(?s).*(AUTH|WRONGPASS).*")
                            ? "Check redis.username and redis.password, and for sentinels redis.sentinel-password"
                            : "Start Redis or correct its address. Set redis.mode: embedded for development, or redis.lazy: true to start without it");
        }
    }

    /** Logs that the client in use is the application's, if it is. */
    void announce() {
        if (client == null && new OwnConnection(settings).isSet()) {
            log.warn("Redis: the application's own RedissonClient bean. The connection under redis.* is not used.");
        } else if (client == null) {
            log.info("Redis: the application's own RedissonClient bean");
        }
    }
}
