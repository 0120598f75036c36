package io.github.distlock.internal.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.lock.store.Owner;
import io.github.distlock.internal.lock.store.OwnerIds;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * An owner is one node under a lock's path, with its id as the data. Curator's recipe blocks and ties a lock to a thread, so a
 * worker runs it only to get the node; from then on any thread may delete it.
 */
final class ZooKeeperOwner implements Owner {
    private final ZooKeeperLockStore store;
    private final OwnerIds ids;
    private final Scheduler scheduler;
    private final String path;
    private final boolean reads;
    private final CompletableFuture<Optional<Grant>> result = new CompletableFuture<>();
    private final CompletableFuture<Void> lost = new CompletableFuture<>();
    private volatile @Nullable Future<?> worker;
    private volatile String node = "";
    private volatile String id = "";
    private volatile String rival = "";
    private volatile boolean busy;

    ZooKeeperOwner(ZooKeeperLockStore store, OwnerIds ids, Scheduler scheduler, String path, boolean reads) {
        this.scheduler = scheduler;
        this.store = store;
        this.ids = ids;
        this.path = path;
        this.reads = reads;
    }

    @Override
    public CompletableFuture<Optional<Grant>> acquire(long waitUntil, long deadline) {
        FutureTask<Boolean> task = new FutureTask<>(() -> run(waitUntil), true);
        worker = task;
        scheduler.unlessDone(result, Timer.WAIT_TIME, deadline, () -> {
            if (busy ? result.complete(Optional.empty()) : result.completeExceptionally(store.unavailable(null))) {
                task.cancel(true);
            }
        });

        scheduler.offload(task);
        return result;
    }

    @Override
    public String id() {
        return id;
    }

    @Override
    public String rival() {
        return rival;
    }

    /** The recipe removes its node when it is interrupted. */
    @Override
    public void withdraw() {
        if (result.complete(Optional.empty())) {
            requireNonNull(worker).cancel(true);
        }
    }

    /** A write, since only a write shows that the leader still knows our session. */
    @Override
    public CompletableFuture<OptionalLong> renew(long lease) {
        if (!store.isConnected()) {
            return failedFuture(new StoreUnavailableException("The connection to ZooKeeper is suspended", null));
        }
        long askedAt = scheduler.now();
        return store.background(
                        (client, done) -> client.setData().inBackground(done).forPath(node, id.getBytes(UTF_8)))
                .thenApply(code -> switch (code) {
                    case OK -> OptionalLong.of(store.validUntil(askedAt));
                    case NONODE, SESSIONEXPIRED -> OptionalLong.empty();
                    default -> throw store.unavailable(KeeperException.create(code));
                });
    }

    @Override
    public CompletableFuture<Release> release(long keep) {
        store.forget(this);
        CompletableFuture<Release> released = store.bounded();
        store.deleteOnce(node).thenAccept(code -> {
            Release outcome = switch (code) {
                case NONODE, SESSIONEXPIRED -> Release.NOT_HELD;
                default -> Release.DONE;
            };
            Runnable gone = () -> {
                store.removeIfEmpty(path);
                released.complete(outcome);
            };
            if (code == KeeperException.Code.OK || code == KeeperException.Code.NONODE) {
                gone.run();
            } else {
                store.deleteInTheEnd(node, gone);
            }
        });
        return released.exceptionally(late -> Release.DONE);
    }

    @Override
    public void onLost(Runnable listener) {
        lost.thenRun(listener);
    }

    void sessionEnded() {
        lost.complete(null);
    }

    private void run(long waitUntil) {
        try {
            Optional<Grant> grant = take(waitUntil);
            if (result.complete(grant) && grant.isPresent()) {
                return;
            }
        } catch (Exception e) {
            result.completeExceptionally(store.unavailable(e));
        }
        Thread.interrupted();
        if (node.isEmpty()) {
            store.removeIfEmpty(path);
        } else {
            release(0);
        }
    }

    /** The lock counts as busy whether or not this ends in time. */
    private void findRival() {
        busy = true;
        try {
            rival = new HoldingNodes(store.curator(), path).anyOwner();
        } catch (Exception goneOrUnreachable) {
            rival = "";
        }
    }

    private Optional<Grant> take(long waitUntil) throws Exception {
        while (true) {
            store.chroot().ensure(store.curator());
            String serial = ids.newSerial();
            InterProcessReadWriteLock lock = new InterProcessReadWriteLock(
                    store.curator(), path, ids.stamp(serial).getBytes(UTF_8));
            try {
                long wait = Math.max(0, waitUntil - scheduler.now());
                InterProcessMutex side = reads ? lock.readLock() : lock.writeLock();
                if (!side.acquire(wait, NANOSECONDS)) {
                    findRival();
                    return Optional.empty();
                }
                node = reads ? lock.readLock().getLockPath() : lock.writeLock().getLockPath();
                store.watch(this);
                long askedAt = scheduler.now();
                id = ids.stamp(serial);
                Stat written = store.curator().setData().forPath(node, id.getBytes(UTF_8));
                if (written.getEphemeralOwner()
                        == store.curator().getZookeeperClient().getZooKeeper().getSessionId()) {
                    return Optional.of(new Grant(written.getCzxid(), 0, 0, store.validUntil(askedAt)));
                }
                // The client has given up the session that made the node, so the node is about to go.
                store.forget(this);
                store.curator().delete().forPath(node);
            } catch (KeeperException.NoNodeException e) {
                // Another owner removed the empty parent, our node ended with its session, or the chroot is gone.
                store.chroot().doubt();
                store.forget(this);
                if (result.isDone()) {
                    return Optional.empty();
                }
            }
        }
    }
}
