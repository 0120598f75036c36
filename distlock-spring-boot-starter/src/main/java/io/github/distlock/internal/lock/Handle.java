package io.github.distlock.internal.lock;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** The handle that callers get: a share in one hold for each key. */
public final class Handle implements LockHandle {

    private static final Log log = LogFactory.getLog(Handle.class);

    final LockRequest request;

    private final LockEngine engine;
    private final Map<String, Hold> holds;
    private final List<Hold> granted;
    private final TransactionTally transactions = new TransactionTally();
    private final AtomicBoolean closed = new AtomicBoolean();
    private final CompletableFuture<Void> lost = new CompletableFuture<>();
    private volatile Telemetry.@Nullable Span span;

    /** @param granted those of the holds that are new, and not re-entered */
    Handle(LockEngine engine, LockRequest request, Map<String, Hold> holds, List<Hold> granted) {
        this.granted = granted;
        this.engine = engine;
        this.request = request;
        this.holds = holds;
    }

    @Override
    public List<String> keys() {
        return request.keys();
    }

    @Override
    public long fencingToken() {
        Assert.state(holds.size() == 1, "This handle has several keys; use fencingToken(key)");
        return fencingToken(keys().get(0));
    }

    @Override
    public long fencingToken(String key) {
        Assert.state(!request.shared(), "A lock with several holders (READ, or permits) has no fencing token");
        Hold hold = holds.get(key);
        if (hold == null) {
            throw new IllegalArgumentException("This handle holds " + request.describe() + ", not '" + key + "'");
        }
        return hold.token;
    }

    @Override
    public int permit() {
        Assert.state(holds.size() == 1 || request.permits() == 1, "This handle has a permit for each of several keys");
        return holds().iterator().next().lease.grant.permit();
    }

    @Override
    public boolean isHeld() {
        return !closed.get() && holds().stream().allMatch(hold -> hold.lease.isHeld());
    }

    @Override
    public void onLost(Runnable callback) {
        lost.thenRun(() -> engine.scheduler.offload(callback));
        for (Hold hold : holds()) {
            hold.lease.lost.thenRun(() -> {
                if (!closed.get()) {
                    lost.complete(null);
                }
            });
        }
    }

    @Override
    public void extend(Duration lease) {
        Assert.isTrue(lease.toMillis() >= 1, "The lease must be at least 1ms");
        if (!isHeld() || !Futures.await(confirm(holds(), lease.toNanos()))) {
            throw lostException();
        }
    }

    @Override
    public void close() {
        Futures.await(closeAsync());
    }

    /** As {@link #release}, where no caller is left to be told of a loss. */
    CompletableFuture<?> closeAsync() {
        return release().thenAccept(held -> {
            if (!held) {
                log.warn("The lock on " + request.describe() + " was lost before its handle was closed");
            }
        });
    }

    /** Keeps the holds that have not ended yet, whatever becomes of this handle, until the given ending has run. */
    Transaction.Ending pin() {
        Collection<Hold> pinned = Hold.enterAll(request, holds::get).values();
        return committed -> Futures.all(pinned.stream().map(engine::release).toList());
    }

    /** Whether it is still open, and known to be without its lock. */
    boolean isLost() {
        return !isHeld() && !closed.get();
    }

    /** Whether a transaction that began under this handle rolled back, and none committed. */
    public boolean isRolledBack() {
        return transactions.rolledBack();
    }

    /** Marks the point from which the caller relies on the lock: its minimum hold applies, and its time is reported. */
    Handle begin() {
        holds().forEach(hold -> hold.keepFor(request.minHold()));
        span = engine.telemetry.start(Telemetry.Activity.LOCK_HOLD, request.method(), request.store());
        return this;
    }

    <T extends @Nullable Object> T traced(Supplier<T> body) {
        Telemetry.Span current = span;
        return current == null ? body.get() : current.around(body);
    }

    /** Tells whether every key was held to the end. Only the first call does anything. */
    CompletableFuture<Boolean> release() {
        if (closed.getAndSet(true)) {
            return completedFuture(true);
        }
        CompletableFuture<Boolean> intact = null;
        for (Hold hold : holds()) {
            CompletableFuture<Boolean> released = engine.release(hold);
            intact = intact == null ? released : intact.thenCombine(released, Boolean::logicalAnd);
        }
        return requireNonNull(intact).thenApply(held -> {
            if (!held) {
                lost.complete(null);
            }
            Telemetry.Span current = span;
            if (current != null) {
                current.end(held ? "released" : "lost");
            }
            return held;
        });
    }

    /**
     * What a call ends in, once its lock has turned out to be lost.
     *
     * @param failure what the body threw, if anything
     * @return null if the call keeps its result
     */
    @Nullable
    Throwable afterLoss(@Nullable Throwable failure) {
        if (failure != null) {
            if (!(failure instanceof LockLostException)) {
                failure.addSuppressed(lostException());
            }
            return failure;
        }
        if (transactions.committed()) {
            log.warn("The lock on " + request.describe() + " was lost after the transaction of " + request.method()
                    + " had committed");
            return null;
        }
        return lostException();
    }

    Collection<Hold> holds() {
        return holds.values();
    }

    List<Hold> granted() {
        return granted;
    }

    TransactionTally transactions() {
        return transactions;
    }

    /** Asks the store whether it has every hold. Fails if it cannot tell. */
    static CompletableFuture<Boolean> confirm(Collection<Hold> holds, long lease) {
        return Futures.all(holds.stream()
                        .map(hold -> hold.lease.claim.renew(lease).thenApply(hold.lease::confirm))
                        .toList())
                .thenApply(answers -> !answers.contains(false));
    }

    LockLostException lostException() {
        return new LockLostException("The lock on " + request.describe() + " was lost while it was in use", null);
    }
}
