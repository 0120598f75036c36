package io.github.distlock.internal.lock.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.store.LockId;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.store.Owner;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;

/**
 * The time for which a store has granted one key to this instance. Hand-offs give it several holders, one after another.
 *
 * <p>Invariant: HELD becomes LOST or RELEASED once and for good. A renewal that is answered after the lease has run out
 * does not bring it back.
 */
final class Lease {
    private static final LogAccessor log = new LogAccessor(Lease.class);

    private static final long LONGEST_STRETCH = MILLISECONDS.toNanos(300);
    private static final int FEW_HOLDS = 32;

    private enum State {
        HELD,
        LOST,
        RELEASED
    }

    private final Waiter asker;
    private final Owner owner;
    private final Owner.Grant grant;
    private final Scheduler clock;
    private final long grantedAt;
    private final AtomicReference<State> state = new AtomicReference<>(State.HELD);
    private final CompletableFuture<Void> lost = new CompletableFuture<>();
    private final AtomicLong validUntil;
    private volatile long renewAt;
    private volatile long askedAt;
    private volatile @Nullable Holder before;
    private volatile @Nullable Holder holder;

    Lease(Waiter asker, Owner owner, Owner.Grant grant, Scheduler clock) {
        this.asker = asker;
        this.owner = owner;
        this.grant = grant;
        this.clock = clock;
        this.grantedAt = clock.now();
        this.askedAt = grantedAt;
        this.validUntil = new AtomicLong(grant.validUntil());
        planRenewal();
    }

    /** The waiter that asked the store for it. */
    Waiter asker() {
        return asker;
    }

    /** One that no other lease of the engine has. */
    long number() {
        return asker.number();
    }

    LockId id() {
        return asker.id();
    }

    Owner owner() {
        return owner;
    }

    int permit() {
        return grant.permit();
    }

    /** The one whose turn it is. Null until the first one has begun. */
    @Nullable
    Holder holder() {
        Holder latest = holder;
        return latest == null || latest.turn().isDone() ? latest : before;
    }

    /** Makes the waiter the next holder, with the next fencing token. */
    Holder nextHolder(Waiter waiter, CompletableFuture<?> turn) {
        Holder last = holder;
        Holder next = new Holder(this, waiter, last == null ? grant.token() : last.token() + 1, clock.now(), turn);
        before = last;
        holder = next;
        return next;
    }

    /** Whether the holder that has just ended may pass the lease to a local waiter, without telling the store. */
    boolean mayHandOff(Holder last, Duration window) {
        long now = clock.now();
        return last.allowsHandOff()
                && now - grantedAt < stretched(window.toNanos(), last)
                && last.token() - grant.token() < grant.spareTokens()
                && last.timeToKeep(now) == 0
                && isHeld();
    }

    /** A release and a new grant cost several round trips, which slow holds must share too. Other instances wait meanwhile. */
    private long stretched(long window, Holder last) {
        long wanted = Math.min(window, LONGEST_STRETCH) * (last.token() - grant.token() < FEW_HOLDS ? 15 : 3);
        return Math.max(
                window,
                Math.min(wanted, Math.min(LONGEST_STRETCH, last.request().waitTime() / 10)));
    }

    boolean isHeld() {
        if (state.get() == State.HELD && clock.now() >= validUntil.get()) {
            lose("its lease ran out");
        }
        return state.get() == State.HELD;
    }

    /** The listener runs on the thread that finds the loss. */
    void whenLost(Runnable listener) {
        lost.thenRun(listener);
    }

    /** Has the store make it last at least this much longer, and tells whether it is held. Fails if it cannot tell. */
    CompletableFuture<Boolean> extend(long time) {
        return owner.renew(time).thenApply(this::answered);
    }

    /**
     * True once for each renewal; {@link #renewalEnded} allows the next.
     *
     * @param steadySince one is also due if the store was last asked before this
     */
    boolean startRenewalIfDue(long by, long steadySince) {
        if (renewAt == Long.MAX_VALUE || (renewAt > by && askedAt >= steadySince)) {
            return false;
        }
        askedAt = clock.now();
        renewAt = Long.MAX_VALUE;
        return true;
    }

    /** @param answer null if the store could not tell, and is to be asked again at once */
    void renewalEnded(@Nullable OptionalLong answer) {
        if (answer == null) {
            renewAt = 0;
        } else if (answered(answer)) {
            planRenewal();
        }
    }

    /** The transition to LOST. */
    void lose(String reason) {
        if (state.compareAndSet(State.HELD, State.LOST)) {
            log.warn("Lost the lock on " + LogText.quoted(id().key()) + " in " + id().store() + ": " + reason);
            lost.complete(null);
        }
    }

    /**
     * The transition to RELEASED. It gives the store's answer, or nothing if the lease was lost first. The store is told
     * even then, since it may still have the lock.
     */
    Optional<CompletableFuture<Owner.Release>> release(long keep) {
        boolean held = isHeld() && state.compareAndSet(State.HELD, State.RELEASED);
        CompletableFuture<Owner.Release> answer = Futures.attempt(() -> owner.release(keep))
                .exceptionally(failure -> {
                    log.warn(
                            failure,
                            "The lock on " + LogText.quoted(id().key())
                                    + " could not be released, and ends with its lease");
                    return Owner.Release.DONE;
                });
        return held ? Optional.of(answer) : Optional.empty();
    }

    /** See {@link Owner#afterSuccessor}. */
    void afterSuccessor(Runnable listener) {
        owner.afterSuccessor(listener);
    }

    private boolean answered(OptionalLong until) {
        if (until.isEmpty()) {
            lose("the store no longer has it");
        } else if (isHeld()) {
            validUntil.accumulateAndGet(until.getAsLong(), Math::max);
        }
        return isHeld();
    }

    private void planRenewal() {
        LockRequest request = asker.request();
        long now = clock.now();
        renewAt = request.renewed() ? now + Math.min(request.lease(), validUntil.get() - now) / 3 : Long.MAX_VALUE;
    }
}
