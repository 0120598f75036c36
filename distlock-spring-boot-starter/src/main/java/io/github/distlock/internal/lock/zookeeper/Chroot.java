package io.github.distlock.internal.lock.zookeeper;

import io.github.distlock.DistlockException;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.KeeperException;
import org.springframework.core.log.LogAccessor;

/**
 * The path at the end of a connect string such as {@code zk:2181/shop}. ZooKeeper lets a client connect though it is
 * missing, and then refuses every node. Its methods block.
 */
final class Chroot {
    private static final LogAccessor log = new LogAccessor(Chroot.class);

    private volatile boolean mayCreate;
    private volatile boolean seen;

    /** @param mayCreate false for the application's client, whose credentials and ACLs a second client would lack */
    Chroot(boolean mayCreate) {
        this.mayCreate = mayCreate;
    }

    /** Has the next {@link #ensure} look again. */
    void doubt() {
        seen = false;
    }

    /** Creates it if it is missing, or throws an exception that names it. */
    void ensure(CuratorFramework curator) throws Exception {
        if (seen) {
            return;
        }
        String[] parts =
                curator.getZookeeperClient().getCurrentConnectionString().split("(?=/)", 2);
        if (parts.length == 2 && isMissing(curator)) {
            create(curator, parts[0], parts[1]);
        }
        seen = true;
    }

    private synchronized void create(CuratorFramework curator, String servers, String path) throws Exception {
        String advice = "its chroot " + path + " does not exist. Create that node, or correct the connect string";
        if (!mayCreate) {
            throw new DistlockException(advice);
        }
        if (!isMissing(curator)) {
            return;
        }
        try (CuratorFramework outside = CuratorFrameworkFactory.builder()
                .connectString(servers)
                .retryPolicy(new RetryOneTime(100))
                .ensembleTracker(false)
                .build()) {
            outside.start();
            outside.create().creatingParentsIfNeeded().forPath(path, new byte[0]);
            log.info("ZooKeeper: created the chroot " + path);
        } catch (KeeperException.NodeExistsException e) {
            log.debug(e, "Another instance has created " + path);
        } catch (KeeperException.NoAuthException e) {
            mayCreate = false;
            throw new DistlockException(advice, e);
        }
    }

    private static boolean isMissing(CuratorFramework curator) throws Exception {
        try {
            return curator.usingNamespace(null).checkExists().forPath("/") == null;
        } catch (KeeperException.NoAuthException exists) {
            return false;
        }
    }
}
