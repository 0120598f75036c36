package io.github.distlock.autoconfigure;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.embedded.EmbeddedRedis;
import io.github.distlock.internal.embedded.ServerBinary;
import java.util.Optional;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.boot.ssl.NoSuchSslBundleException;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.ApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.util.StringUtils;

/** Chooses whose connection to use and opens it. Owns the embedded server, which so outlives the client. */
final class Connector implements AutoCloseable {
    private static final Log log = LogFactory.getLog(Connector.class);

    private final Settings settings;
    private final ApplicationContext context;
    private @Nullable EmbeddedRedis embedded;
    private @Nullable RedissonClient client;
    private boolean expectsRedis = true;

    Connector(Settings settings, ApplicationContext context) {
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
        String file = Settings.blankToNull(settings.redis.config());
        Connection connection = file == null ? choose(own) : null;
        Config config = connection == null
                ? RedissonConfigs.fromFile(requireNonNull(file), context)
                : RedissonConfigs.of(connection, settings.redis);
        config.setLazyInitialization(config.isLazyInitialization() || settings.redis.lazy() || !expectsRedis);
        context.getBeanProvider(RedissonCustomizer.class)
                .orderedStream()
                .forEach(customizer -> customizer.customize(config));
        String description = connection == null ? "the file " + file + " from redis.config" : connection.toString();
        log.info("Redis: " + description + (config.isLazyInitialization() ? ", connected at first use" : ""));
        try {
            client = Redisson.create(config);
            return client;
        } catch (RuntimeException e) {
            String reason = String.valueOf(
                            NestedExceptionUtils.getMostSpecificCause(e).getMessage())
                    .split("\\. channel: ", 2)[0];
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

    /** False if the application has chosen another store and says nothing of Redis. */
    boolean expectsRedis() {
        return expectsRedis;
    }

    @Nullable
    SslBundle bundle(String property, @Nullable String name) {
        if (name == null || name.isBlank()) {
            return null;
        }
        try {
            return context.getBean(SslBundles.class).getBundle(name.strip());
        } catch (NoSuchSslBundleException | NoSuchBeanDefinitionException e) {
            throw new SetupException(
                    property + " is '" + name + "', but there is no such bundle",
                    "Define it under spring.ssl.bundle",
                    e);
        }
    }

    @Override
    public void close() {
        if (embedded != null) {
            embedded.close();
        }
    }

    private Connection choose(OwnConnection own) {
        RedisProperties redis = settings.redis;
        if (redis.mode() == RedisProperties.Mode.EMBEDDED) {
            embedded = new EmbeddedRedis(
                    ServerBinary.find(redis.embedded().binary()),
                    redis.embedded().port(),
                    Settings.blankToNull(redis.password()));
            return own.embedded(embedded);
        }
        Optional<Connection> boots = own.isSet()
                ? Optional.empty()
                : BootConnection.fromDetails(context).or(() -> BootConnection.fromProperties(settings, this::bundle));
        expectsRedis = own.isSet()
                || boots.isPresent()
                || !(hasOtherStore() || !settings.defaultStore().equals("redis"));
        return boots.orElseGet(
                () -> own.read(bundle("redis.ssl.bundle", redis.ssl().bundle())));
    }

    private boolean hasOtherStore() {
        return !settings.distlock.redlock().nodes().isEmpty()
                || StringUtils.hasText(settings.distlock.zookeeper().connectString());
    }
}
