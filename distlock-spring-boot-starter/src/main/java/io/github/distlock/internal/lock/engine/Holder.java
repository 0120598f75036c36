package io.github.distlock.internal.lock.engine;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.lock.store.LockId;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.lock.LockUpgradeException;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A call that has one key, with the calls that re-enter it.
 *
 * <p>Invariant: each of their handles counts once. The holder ends when the last one leaves, and cannot be entered again.
 */
public final class Holder {

    private final Lease lease;
    private final LockRequest request;
    private final long token;
    private final long since;
    private final AtomicInteger handles = new AtomicInteger(1);
    private final CompletableFuture<?> turn;
    private final long waitUntil;
    private volatile @Nullable CompletableFuture<Boolean> nextTurn;
    private volatile long keepUntil;
    private volatile @Nullable Thread thread;
    private volatile boolean mayHoldLong;

    Holder(Lease lease, Waiter waiter, long token, long since, CompletableFuture<?> turn) {
        this.turn = turn;
        this.waitUntil = waiter.terms().until();
        this.lease = lease;
        this.request = waiter.request();
        this.token = token;
        this.since = since;
    }

    /**
     * Re-enters those of the request's keys that the caller already has.
     *
     * @param own gives the caller's holder of a key
     */
    public static Map<String, Holder> enterAll(LockRequest request, Function<String, @Nullable Holder> own) {
        Map<String, Holder> entered = new HashMap<>();
        for (String key : request.keys()) {
            Holder holder = own.apply(key);
            if (holder == null || holder.handles.get() == 0) {
                continue;
            }
            LockRequest outer = holder.request;
            if (outer.shared() && (outer.type() != request.type() || outer.permits() != request.permits())) {
                throw new LockUpgradeException(
                        "This caller shares " + LogText.quoted(key) + " (" + outer.type() + ", permits "
                                + outer.permits() + ") and cannot also take it as " + request.type() + ", permits "
                                + request.permits() + ": it would wait for itself. Take the stronger lock first");
            }
            entered.put(key, holder);
        }
        entered.values().removeIf(holder -> !holder.enter());
        return entered;
    }

    /** Asks the store whether it has every lease, and to make each last this much longer. Fails if it cannot tell. */
    public static CompletableFuture<Boolean> confirmAll(Collection<Holder> holders, long time) {
        return Futures.all(holders.stream()
                        .map(holder -> holder.lease.extend(time))
                        .toList())
                .thenApply(answers -> !answers.contains(false));
    }

    public LockId id() {
        return lease.id();
    }

    public String key() {
        return id().key();
    }

    /** False once it has ended, even if its lease lives on with the next holder. */
    public boolean isHeld() {
        return handles.get() > 0 && lease.isHeld();
    }

    Lease lease() {
        return lease;
    }

    /** That of the call that was granted the key. */
    public LockRequest request() {
        return request;
    }

    public long token() {
        return token;
    }

    int permit() {
        return lease.permit();
    }

    boolean allowsHandOff() {
        return request.allowsHandOff();
    }

    void whenLost(Runnable listener) {
        lease.whenLost(listener);
    }

    /** Completes when the holder before it has ended. It has already, unless this one has a head start. */
    public CompletableFuture<?> turn() {
        return turn;
    }

    /** Completes with its turn, or when its lease is lost. */
    public CompletableFuture<?> turnOrLoss() {
        CompletableFuture<Boolean> lost = new CompletableFuture<>();
        whenLost(() -> lost.complete(true));
        return CompletableFuture.anyOf(turn, lost);
    }

    /** When its call's wait time ends. */
    public long waitUntil() {
        return waitUntil;
    }

    /** Whether only one call has it, and no successor has begun yet. */
    boolean isLast() {
        return handles.get() == 1 && nextTurn == null && turn.isDone();
    }

    /** Gives the turn of a successor with a head start. */
    CompletableFuture<?> promiseTurn() {
        CompletableFuture<Boolean> promised = new CompletableFuture<>();
        nextTurn = promised;
        return promised;
    }

    /** False if it has no such successor. */
    boolean passTurn() {
        CompletableFuture<Boolean> promised = nextTurn;
        return promised != null && promised.complete(true);
    }

    /** True for the last handle to leave. */
    boolean leave() {
        return handles.decrementAndGet() == 0;
    }

    /** Its call's work begins on this thread. */
    void begin() {
        thread = Thread.currentThread();
    }

    /** Null until its work has begun. */
    @Nullable
    Thread thread() {
        return thread;
    }

    /** From now on it is never {@linkplain #isOverdue overdue}. */
    public void allowLongHold() {
        mayHoldLong = true;
    }

    /**
     * Whether it has had its key since before that instant. Of a call's keys only the first counts, so that it is
     * reported once.
     */
    boolean isOverdue(long instant) {
        return since < instant && !mayHoldLong && key().equals(request.keys().get(0)) && isHeld();
    }

    void keepFor(long minHold) {
        keepUntil = Math.max(keepUntil, since + minHold);
    }

    /** What is left of the minimum hold. */
    long timeToKeep(long now) {
        return Math.max(0, keepUntil - now);
    }

    HeldLock describe(long now, int waiters) {
        Thread working = thread;
        return new HeldLock(
                key(),
                request.store(),
                request.type(),
                request.method(),
                working == null ? "" : working.getName(),
                NANOSECONDS.toMillis(now - since),
                waiters,
                lease.owner().id());
    }

    /** False if the holder has just ended, as when a transaction completes on another thread. */
    private boolean enter() {
        return handles.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }
}
