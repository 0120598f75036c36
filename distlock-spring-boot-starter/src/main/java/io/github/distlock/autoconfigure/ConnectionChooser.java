package io.github.distlock.autoconfigure;

import io.github.distlock.internal.embedded.EmbeddedRedis;
import io.github.distlock.internal.embedded.ServerBinary;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;

/** Chooses whose connection settings to use. It owns the embedded server, which so outlives the client. */
final class ConnectionChooser implements AutoCloseable {

    private final Settings settings;
    private final ListableBeanFactory beans;
    private @Nullable EmbeddedRedis embedded;
    private boolean expectsRedis = true;

    ConnectionChooser(Settings settings, ListableBeanFactory beans) {
        this.settings = settings;
        this.beans = beans;
    }

    /** Takes {@code redis.*} if that is set, or else Boot's connection, or else localhost. */
    Connection choose(OwnConnection own) {
        RedisProperties redis = settings.redis();
        if (redis.mode() == RedisProperties.Mode.EMBEDDED) {
            embedded = new EmbeddedRedis(
                    ServerBinary.find(redis.embedded().binary()),
                    redis.embedded().port(),
                    Settings.blankToNull(redis.password()));
            return own.embedded(embedded);
        }
        Bundles bundles = new Bundles(beans);
        Optional<Connection> boots = own.isSet()
                ? Optional.empty()
                : BootConnection.fromDetails(beans)
                        .or(() -> BootConnection.fromProperties(settings.properties(), bundles));
        expectsRedis = own.isSet() || boots.isPresent() || !StoreType.choosesAnotherThanRedis(settings);
        return boots.orElseGet(() -> own.read(bundles.of(redis)));
    }

    /** False if the application has chosen another store and says nothing of Redis. */
    boolean expectsRedis() {
        return expectsRedis;
    }

    @Override
    public void close() {
        if (embedded != null) {
            embedded.close();
        }
    }
}
