package io.github.distlock.autoconfigure;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.lock.engine.LockProperties;
import io.github.distlock.internal.lock.redlock.RedLockProperties;
import io.github.distlock.internal.lock.zookeeper.ZooKeeperProperties;

/** The properties that say which lock stores the application has. */
record StoreSettings(LockProperties lock, RedLockProperties redlock, ZooKeeperProperties zookeeper) {
    StoreSettings {
        if (StoreType.named(lock.store()).isEmpty()) {
            throw new SetupException("distlock.lock.store is '" + lock.store() + "'", "Use " + StoreType.names("or"));
        }
    }
}
