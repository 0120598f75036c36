package io.github.distlock.internal.redis;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Scheduler;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.client.RedisClient;
import org.redisson.command.CommandAsyncExecutor;
import org.redisson.connection.ConnectionManager;
import org.redisson.connection.MasterSlaveEntry;
import org.redisson.misc.RedisURI;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.core.NestedExceptionUtils;

/** Which server has a slot now, as Redisson sees it. No method blocks, even while a lazy client connects. */
final class Topology {

    private final ConnectionManager manager;
    private final Scheduler scheduler;
    private final boolean cluster;
    private final boolean failsOver;
    private final AtomicBoolean connecting = new AtomicBoolean();
    private volatile boolean connected;
    private volatile @Nullable Throwable connectFailure;

    Topology(RedissonClient client, Scheduler scheduler) {
        this.manager = ((CommandAsyncExecutor) ((Redisson) unwrap(client)).getCommandExecutor()).getConnectionManager();
        this.scheduler = scheduler;
        this.cluster = client.getConfig().isClusterConfig();
        this.failsOver = !client.getConfig().isSingleConfig();
        this.connected = !client.getConfig().isLazyInitialization();
    }

    private static Object unwrap(RedissonClient client) {
        return requireNonNullElse(AopProxyUtils.getSingletonTarget(client), client);
    }

    boolean isCluster() {
        return cluster;
    }

    boolean failsOver() {
        return failsOver;
    }

    boolean isConnected() {
        return connected;
    }

    boolean shardsChannels() {
        return cluster && manager.getSubscribeService().isShardingSupported();
    }

    /** Null while no master is known for the slot. */
    @Nullable
    RedisClient master(int slot) {
        if (!connected) {
            connect();
            return null;
        }
        return masterOf(manager.getEntry(slot));
    }

    /** The server that a redirect names, or null while Redisson does not know it as a master. */
    @Nullable
    RedisClient master(RedisURI address) {
        return address.isIP() ? masterOf(manager.getEntry(address)) : null;
    }

    @Nullable
    Throwable connectFailure() {
        return connectFailure;
    }

    private static @Nullable RedisClient masterOf(@Nullable MasterSlaveEntry entry) {
        return entry == null || !entry.isInit() ? null : entry.getClient();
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
