package io.github.distlock.autoconfigure;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.lock.store.LockStore;
import io.github.distlock.internal.lock.store.StoreContext;
import io.github.distlock.internal.lock.zookeeper.ZooKeeperLockStore;
import io.github.distlock.internal.lock.zookeeper.ZooKeeperProperties;
import java.util.Optional;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.client.ConnectStringParser;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Makes the zookeeper store from {@code distlock.zookeeper}, or from the application's own Curator client. */
final class ZooKeeperSetup {
    private ZooKeeperSetup() {}

    static Optional<LockStore> create(LockStoreSetup setup) {
        ZooKeeperProperties zookeeper = setup.settings().zookeeper();
        if (ClassUtils.isPresent(
                "org.apache.curator.framework.recipes.locks.InterProcessMutex",
                setup.beans().getClassLoader())) {
            return WithCurator.create(zookeeper, setup.context(), setup.beans());
        }
        if (StringUtils.hasText(zookeeper.connectString())) {
            throw new SetupException(
                    "distlock.zookeeper.connect-string is set, but Curator is missing",
                    "Add the dependency org.apache.curator:curator-recipes");
        }
        return Optional.empty();
    }

    /** A class of its own, since Curator is optional. */
    private static final class WithCurator {
        static Optional<LockStore> create(ZooKeeperProperties zookeeper, StoreContext context, BeanFactory beans) {
            String ensemble = PropertyNames.blankToNull(zookeeper.connectString());
            if (ensemble == null) {
                CuratorFramework own =
                        beans.getBeanProvider(CuratorFramework.class).getIfUnique();
                return Optional.ofNullable(own).map(curator -> new ZooKeeperLockStore(curator, false, context));
            }
            String servers = StringUtils.trimAllWhitespace(ensemble);
            try {
                Assert.notEmpty(new ConnectStringParser(servers).getServerAddresses(), "it has no server");
            } catch (IllegalArgumentException e) {
                throw new SetupException(
                        "distlock.zookeeper.connect-string is '" + ensemble + "'",
                        "Write it like zk-a:2181,zk-b:2181,zk-c:2181",
                        e);
            }
            int session = RedissonConfigs.millis(zookeeper.sessionTimeout());
            CuratorFramework curator = CuratorFrameworkFactory.builder()
                    .connectString(servers)
                    .sessionTimeoutMs(session)
                    .connectionTimeoutMs(Math.min(session, 15_000))
                    .retryPolicy(new RetryNTimes(3, 100))
                    .ensembleTracker(false)
                    .build();
            return Optional.of(new ZooKeeperLockStore(curator, true, context));
        }
    }
}
