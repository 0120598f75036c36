package io.github.distlock.internal.lock.engine;

import static java.util.Objects.requireNonNullElseGet;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.CallScope;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.transaction.TransactionHook;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;
import org.springframework.util.Assert;

/** The handle that one call gets. It counts in the holder of each of its keys until it is released. */
public final class DefaultLockHandle implements LockHandle, TransactionHook.Source {
    private static final LogAccessor log = new LogAccessor(DefaultLockHandle.class);

    private final LockEngine engine;
    private final LockRequest request;
    private final Map<String, Holder> holders;
    private final List<Holder> granted;

    private final AtomicBoolean closed = new AtomicBoolean();
    private final CompletableFuture<Void> lost = new CompletableFuture<>();
    private volatile Telemetry.Span span = outcome -> {};
    private volatile List<TransactionHook> hooks = List.of();
    private volatile Runnable onRelease = () -> {};

    DefaultLockHandle(LockEngine engine, LockRequest request, Map<String, Holder> holders, List<Holder> granted) {
        this.engine = engine;
        this.request = request;
        this.holders = holders;
        this.granted = granted;
    }

    @Override
    public List<String> keys() {
        return request.keys();
    }

    @Override
    public long fencingToken() {
        Assert.state(holders.size() == 1, "This handle has several keys; use fencingToken(key)");
        return fencingToken(keys().get(0));
    }

    @Override
    public long fencingToken(String key) {
        Assert.state(!request.shared(), "A lock with several holders (READ, or permits) has no fencing token");
        Holder holder = holders.get(key);
        if (holder == null) {
            throw new IllegalArgumentException(
                    "This handle holds " + request.describe() + ", not " + LogText.quoted(String.valueOf(key)));
        }
        return holder.token();
    }

    @Override
    public int permit() {
        Assert.state(
                holders.size() == 1 || request.permits() == 1, "This handle has a permit for each of several keys");
        return holders().iterator().next().permit();
    }

    @Override
    public boolean isHeld() {
        for (Holder holder : holders()) {
            if (!holder.isHeld()) {
                return false;
            }
        }
        return !closed.get();
    }

    @Override
    public void onLost(Runnable callback) {
        lost.thenRun(() -> engine.scheduler().offload(callback));
        for (Holder holder : holders()) {
            holder.whenLost(() -> {
                if (!closed.get()) {
                    lost.complete(null);
                }
            });
        }
    }

    @Override
    public void extend(Duration lease) {
        Assert.isTrue(lease.toMillis() >= 1, "The lease must be at least 1ms");
        if (!isHeld() || !Futures.await(Holder.confirmAll(holders(), lease.toNanos()))) {
            throw lostException();
        }
    }

    @Override
    public void close() {
        warnUnless(releaseAndWait());
    }

    /** As {@link #release}, where no caller is left to be told of a loss. The hold is reported as far as it is known now. */
    public CompletableFuture<?> closeAsync() {
        if (!closed.get()) {
            report(isHeld());
        }
        return releaseKeys().thenAccept(this::warnUnless);
    }

    /** Marks the point from which the caller relies on the lock: its minimum hold applies, and its time is reported. */
    public DefaultLockHandle begin() {
        granted.forEach(Holder::begin);
        holders().forEach(holder -> holder.keepFor(request.minHold()));
        span = engine.observe("distlock.lock.hold", request);
        return this;
    }

    /** Tells whether every key was held to the end. Only the first call does anything. */
    public CompletableFuture<Boolean> release() {
        return releaseKeys().thenApply(this::report);
    }

    /** As {@link #release}, for a thread that may block. */
    public boolean releaseAndWait() {
        return report(Futures.await(releaseKeys()));
    }

    private CompletableFuture<Boolean> releaseKeys() {
        if (closed.getAndSet(true)) {
            return completedFuture(true);
        }
        onRelease.run();
        CompletableFuture<Boolean> intact = null;
        for (Holder holder : holders()) {
            CompletableFuture<Boolean> released = engine.release(holder);
            intact = intact == null ? released : intact.thenCombine(released, Boolean::logicalAnd);
        }
        return requireNonNullElseGet(intact, () -> completedFuture(true)).thenApply(held -> {
            LockLog.released(request, held);
            if (!held) {
                lost.complete(null);
            }
            return held;
        });
    }

    private boolean report(boolean held) {
        span.end(held ? "released" : "lost");
        return held;
    }

    private void warnUnless(boolean held) {
        if (!held) {
            log.warn("The lock on " + request.describe() + " was lost before its handle was closed");
        }
    }

    /** A second handle on those of the holders that have not ended. It keeps them, whatever becomes of this one. */
    public DefaultLockHandle reenter() {
        return new DefaultLockHandle(engine, request, Holder.enterAll(request, holders::get), List.of());
    }

    /** Runs the body with this as {@code LockContext.current()}, as one that its transactions check, and as the parent of its spans. */
    public <T extends @Nullable Object> T call(Supplier<T> body) {
        return span.around(() -> CallScope.call(this, body));
    }

    /** As {@link #call}, but the body's code does not see the handle. */
    public <T extends @Nullable Object> T guard(Supplier<T> body) {
        return span.around(() -> CallScope.call((TransactionHook.Source) () -> hooks, body));
    }

    public boolean isClosed() {
        return closed.get();
    }

    /** Whether it is still open, and known to be without its lock. */
    public boolean isLost() {
        return !isHeld() && !closed.get();
    }

    public @Nullable Holder holderOf(String key) {
        return holders.get(key);
    }

    public Collection<Holder> holders() {
        return holders.values();
    }

    /** The holders that are new, and were not re-entered. */
    public List<Holder> granted() {
        return granted;
    }

    /** Whether what its caller read until now may be stale: it has a new key, or is the first to fence one. */
    public boolean isNewProtection() {
        return !granted.isEmpty()
                || (request.fenced()
                        && holders().stream()
                                .anyMatch(holder -> !holder.request().fenced()));
    }

    public LockRequest request() {
        return request;
    }

    /** They are kept here, since the handle is all that an application passes to another thread. */
    @Override
    public List<TransactionHook> hooks() {
        return hooks;
    }

    /** Adds hooks for the transactions that begin under it, before its holder's code runs. */
    public void attach(TransactionHook... more) {
        List<TransactionHook> all = new ArrayList<>(hooks);
        Collections.addAll(all, more);
        hooks = all;
    }

    public void onRelease(Runnable listener) {
        onRelease = listener;
    }

    public LockLostException lostException() {
        return new LockLostException("The lock on " + request.describe() + " was lost while it was in use", null);
    }
}
