package io.github.distlock.autoconfigure;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.lock.engine.LockProperties;
import io.github.distlock.internal.lock.redlock.RedLockProperties;
import io.github.distlock.internal.lock.zookeeper.ZooKeeperProperties;
import org.springframework.util.StringUtils;

/** The properties that say which lock stores the application has. */
record StoreSettings(LockProperties lock, RedLockProperties redlock, ZooKeeperProperties zookeeper) {
    StoreSettings {
        if (!lock.store().matches("redis|redlock|zookeeper")) {
            throw new SetupException(
                    "distlock.lock.store is '" + lock.store() + "'", "Use redis, redlock or zookeeper");
        }
    }

    boolean choosesAnotherThanRedis() {
        return !lock.store().equals("redis")
                || !redlock.nodes().isEmpty()
                || StringUtils.hasText(zookeeper.connectString());
    }
}
