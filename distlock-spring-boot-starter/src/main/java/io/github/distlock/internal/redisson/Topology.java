package io.github.distlock.internal.redisson;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.SetupException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.redisson.RedissonKeys;
import org.redisson.api.RedissonClient;
import org.redisson.client.RedisRedirectException;
import org.redisson.connection.CRC16;
import org.redisson.connection.ConnectionManager;
import org.redisson.connection.MasterSlaveEntry;
import org.redisson.misc.RedisURI;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.core.NestedExceptionUtils;

/** Which server has a slot now, as Redisson sees it. No method blocks, even while a lazy client connects. */
public final class Topology {

    private final ConnectionManager manager;
    private final Scheduler scheduler;
    private final boolean cluster;
    private final boolean failsOver;
    private final AtomicBoolean connecting = new AtomicBoolean();
    private volatile boolean connected;
    private volatile @Nullable Throwable connectFailure;

    public Topology(RedissonClient client, Scheduler scheduler) {
        this.manager = managerOf(client);
        this.scheduler = scheduler;
        this.cluster = client.getConfig().isClusterConfig();
        this.failsOver = !client.getConfig().isSingleConfig();
        this.connected = !client.getConfig().isLazyInitialization();
    }

    /** The checksum by which Redis Cluster places keys. */
    public static int crc16(byte[] bytes) {
        return CRC16.crc16(bytes);
    }

    public boolean isCluster() {
        return cluster;
    }

    public boolean failsOver() {
        return failsOver;
    }

    public boolean isConnected() {
        return connected;
    }

    public boolean shardsChannels() {
        return cluster && manager.getSubscribeService().isShardingSupported();
    }

    /** Null while no master is known for the slot. */
    public @Nullable RedisServer master(int slot) {
        if (!connected) {
            connect();
            return null;
        }
        return masterOf(manager.getEntry(slot));
    }

    /** The server that the error redirects to. Null if it is no redirect, or Redisson does not know that master yet. */
    public @Nullable RedisServer redirectTarget(Throwable error) {
        RedisURI address = error instanceof RedisRedirectException redirect ? redirect.getUrl() : null;
        return address != null && address.isIP() ? masterOf(manager.getEntry(address)) : null;
    }

    public @Nullable Throwable connectFailure() {
        return connectFailure;
    }

    /** Asks an object that the client makes, so that any proxy or wrapper around the client will do. */
    private static ConnectionManager managerOf(RedissonClient client) {
        for (Object layer = client; layer instanceof Advised proxy; layer = AopProxyUtils.getSingletonTarget(layer)) {
            if (!proxy.getTargetSource().isStatic()) {
                throw new SetupException(
                        "The RedissonClient bean is a proxy whose client can be replaced, as with @RefreshScope, and that would close the connection under held locks",
                        "Make it a plain singleton, or add a second client that is one and mark that @Primary");
            }
        }
        if (!(client.getKeys() instanceof RedissonKeys keys)) {
            throw new SetupException(
                    "The RedissonClient bean is a " + client.getClass().getName()
                            + ", which does not lead to a client of Redisson's own",
                    "Make the bean with Redisson.create. In a test that mocks it, set distlock.enabled to false");
        }
        return keys.getConnectionManager();
    }

    private static @Nullable RedisServer masterOf(@Nullable MasterSlaveEntry entry) {
        return entry == null || !entry.isInit() ? null : new RedisServer(entry.getClient());
    }

    private void connect() {
        if (connecting.compareAndSet(false, true)) {
            scheduler.offload(() -> {
                try {
                    // A lazy client connects on the first look at its servers.
                    manager.getEntrySet();
                    connected = true;
                    connectFailure = null;
                } catch (RuntimeException e) {
                    connectFailure = NestedExceptionUtils.getMostSpecificCause(e);
                    connecting.set(false);
                }
            });
        }
    }
}
