package io.github.distlock.internal.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.store.LockStore;
import io.github.distlock.internal.lock.store.Owner;
import io.github.distlock.internal.lock.store.StoreContext;
import java.net.URLEncoder;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.api.BackgroundCallback;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.framework.state.ConnectionStateListener;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.KeeperException;
import org.jspecify.annotations.Nullable;

/**
 * Locks that last as long as their session. Every type is Curator's read-write lock, which is first come, first served:
 * READ is its read side, and the other types are its write side.
 */
public final class ZooKeeperLockStore implements LockStore {
    private static final String ROOT = "/distlock/";

    private final StoreContext context;
    private final CuratorFramework curator;
    private final boolean ownsCurator;
    private final Chroot chroot;

    private final AtomicBoolean started = new AtomicBoolean();
    private final Set<ZooKeeperOwner> granted = ConcurrentHashMap.newKeySet();
    private final ConnectionStateListener sessionListener = (client, state) -> {
        if (state == ConnectionState.LOST) {
            granted.forEach(ZooKeeperOwner::sessionEnded);
        }
    };

    /** @param ownsCurator whether this store starts the client, at its first use, and closes it */
    public ZooKeeperLockStore(CuratorFramework curator, boolean ownsCurator, StoreContext context) {
        this.curator = curator;
        this.ownsCurator = ownsCurator;
        this.chroot = new Chroot(ownsCurator);
        this.context = context;
        curator.getConnectionStateListenable().addListener(sessionListener);
    }

    @Override
    public Optional<String> unsupported(LockRequest request) {
        if (request.permits() > 1) {
            return Optional.of("permits");
        }
        if (!request.renewed()) {
            return Optional.of("leaseTime");
        }
        return request.minHold() > 0 ? Optional.of("minHoldTime") : Optional.empty();
    }

    /** Each owner takes a thread while it asks. */
    @Override
    public int keysAtOnce() {
        return 32;
    }

    @Override
    public Owner newOwner(String name, LockRequest request) {
        return new ZooKeeperOwner(this, context.ids(), context.scheduler(), path(name), request.shared());
    }

    @Override
    public CompletableFuture<List<String>> holders(String name) {
        return blocking(() -> new HoldingNodes(curator(), path(name)).owners());
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String name, @Nullable String owner) {
        String path = path(name);
        return blocking(() -> {
            boolean held = new HoldingNodes(curator(), path).delete(owner);
            removeIfEmpty(path);
            return held;
        });
    }

    @Override
    public CompletableFuture<?> ping() {
        return blocking(() -> {
            chroot.doubt();
            chroot.ensure(curator());
            return curator.checkExists().forPath("/") != null;
        });
    }

    @Override
    public void close() {
        curator.getConnectionStateListenable().removeListener(sessionListener);
        if (ownsCurator) {
            started.set(true);
            curator.close();
        }
    }

    /** May block, while it starts the client. */
    CuratorFramework curator() {
        if (ownsCurator) {
            synchronized (started) {
                if (!started.getAndSet(true)) {
                    curator.start();
                }
            }
        }
        return curator;
    }

    Chroot chroot() {
        return chroot;
    }

    /** Has the owner told if the session ends. */
    void watch(ZooKeeperOwner owner) {
        granted.add(owner);
    }

    void forget(ZooKeeperOwner owner) {
        granted.remove(owner);
    }

    /** Runs one of Curator's operations in the background, and gives its result code within the attempt timeout. */
    CompletableFuture<KeeperException.Code> background(Operation operation) {
        CompletableFuture<KeeperException.Code> code = bounded();
        try {
            operation.start(curator, (client, event) -> code.complete(KeeperException.Code.get(event.getResultCode())));
        } catch (Exception e) {
            code.completeExceptionally(unavailable(e));
        }
        return code;
    }

    /**
     * Gives the leader's answer to a single delete. Curator would repeat one whose reply was lost, and its "no node"
     * would then not tell whether the node had still been there.
     */
    CompletableFuture<KeeperException.Code> deleteOnce(String node) {
        CompletableFuture<KeeperException.Code> code = new CompletableFuture<>();
        try {
            curator.getZookeeperClient()
                    .getZooKeeper()
                    .delete(
                            ZKPaths.makePath(curator.getNamespace(), node),
                            -1,
                            (result, path, unused) -> code.complete(KeeperException.Code.get(result)),
                            null);
        } catch (Exception e) {
            code.complete(KeeperException.Code.CONNECTIONLOSS);
        }
        return code;
    }

    /** Repeats the delete for as long as the client lives. */
    void deleteInTheEnd(String node, Runnable answered) {
        try {
            curator.delete()
                    .guaranteed()
                    .inBackground((client, event) -> answered.run())
                    .forPath(node);
        } catch (Exception closed) {
            answered.run();
        }
    }

    /** ZooKeeper also removes empty container nodes, but only so many a minute. */
    void removeIfEmpty(String path) {
        background((client, done) -> client.delete().inBackground(done).forPath(path));
    }

    /** The instant until which a session that the leader knew at {@code askedAt} cannot have expired. */
    long validUntil(long askedAt) {
        // The leader may last have heard of us one ping earlier, and pings are a third of the timeout apart.
        return askedAt + MILLISECONDS.toNanos(curator.getZookeeperClient().getLastNegotiatedSessionTimeoutMs()) * 2 / 3;
    }

    boolean isConnected() {
        return curator.getZookeeperClient().isConnected();
    }

    StoreUnavailableException unavailable(@Nullable Exception cause) {
        String reason = cause != null
                ? cause.getMessage()
                : isConnected() ? "no answer came in time" : "there is no connection";
        return new StoreUnavailableException(
                "ZooKeeper was not available at " + curator.getZookeeperClient().getCurrentConnectionString() + ": "
                        + reason,
                cause);
    }

    private <T> CompletableFuture<T> blocking(Callable<T> task) {
        CompletableFuture<T> result = bounded();
        FutureTask<Boolean> work = new FutureTask<>(() -> {
            try {
                return result.complete(task.call());
            } catch (Exception e) {
                return result.completeExceptionally(unavailable(e));
            }
        });
        result.exceptionally(late -> {
            work.cancel(true);
            return null;
        });
        context.scheduler().offload(work);
        return result;
    }

    /** A future that fails unless it is completed within the attempt timeout. */
    <T> CompletableFuture<T> bounded() {
        CompletableFuture<T> result = new CompletableFuture<>();
        Scheduler clock = context.scheduler();
        long deadline = clock.now() + context.attemptTimeout().toNanos();
        clock.unlessDone(
                result, Timer.REQUEST_TIMEOUT, deadline, () -> result.completeExceptionally(unavailable(null)));
        return result;
    }

    /** One path segment for any name. Dots are escaped too, since "." and ".." are not legal segments. */
    private static String path(String name) {
        return ROOT + URLEncoder.encode(name, UTF_8).replace(".", "%2E");
    }

    /** Starts an operation that reports to the callback. */
    interface Operation {
        void start(CuratorFramework client, BackgroundCallback done) throws Exception;
    }
}
