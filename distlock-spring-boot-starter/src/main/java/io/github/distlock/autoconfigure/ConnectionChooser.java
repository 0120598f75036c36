package io.github.distlock.autoconfigure;

import io.github.distlock.internal.embedded.EmbeddedRedis;
import io.github.distlock.internal.embedded.ServerBinary;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.StringUtils;

/** Chooses whose connection settings to use. It owns the embedded server, which so outlives the client. */
final class ConnectionChooser implements AutoCloseable {
    private final RedisSettings settings;
    private final StoreSettings stores;
    private final ListableBeanFactory beans;
    private @Nullable EmbeddedRedis embedded;
    private boolean expectsRedis = true;

    ConnectionChooser(RedisSettings settings, StoreSettings stores, ListableBeanFactory beans) {
        this.stores = stores;
        this.settings = settings;
        this.beans = beans;
    }

    /** Takes {@code redis.*} if that is set, or else Boot's connection, or else localhost. Null for a Redisson file. */
    @Nullable
    Connection choose() {
        LookAlikes lookAlikes = new LookAlikes(settings.properties());
        if (settings.locateRedis()) {
            lookAlikes.refuseNames();
            Connection own = own();
            lookAlikes.refuseOtherDatabase(own);
            return own;
        }
        Optional<Connection> boots =
                BootDetails.find(beans).or(() -> new BootProperties(settings.properties(), new Bundles(beans)).read());
        // With a host beside it, the database belongs to a connection of the application's own.
        boots.filter(any -> !settings.properties().has("redis.host")).ifPresent(lookAlikes::refuseOtherDatabase);
        return boots.orElseGet(this::localhost);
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

    /** Starts the embedded server if it is not running yet. Null in any other mode. */
    synchronized @Nullable Connection embedded() {
        RedisProperties redis = settings.values();
        if (redis.mode() != RedisProperties.Mode.EMBEDDED) {
            return null;
        }
        settings.refuseUnusable();
        OwnConnection own = new OwnConnection(settings);
        if (embedded == null) {
            embedded = new EmbeddedRedis(
                    ServerBinary.find(redis.embedded().binary()),
                    redis.embedded().port(),
                    PropertyNames.blankToNull(redis.password()));
        }
        return own.embedded(embedded);
    }

    private @Nullable Connection own() {
        if (settings.values().mode() == RedisProperties.Mode.EMBEDDED) {
            return embedded();
        }
        settings.refuseUnusable();
        OwnConnection own = new OwnConnection(settings);
        return StringUtils.hasText(settings.values().config()) ? null : own.read(new Bundles(beans));
    }

    private Connection localhost() {
        expectsRedis = !stores.choosesAnotherThanRedis();
        if (stores.lock().store().equals("redis")) {
            settings.refuseUnusable();
        }
        return new OwnConnection(settings).read(new Bundles(beans));
    }
}
