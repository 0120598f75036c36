package io.github.distlock.internal.lock;

import io.github.distlock.internal.Scheduler;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * One grant of a store, through all its hand-offs. HELD becomes LOST or RELEASED once and for good: a renewal that is
 * answered after the lease has passed does not bring it back.
 */
final class Lease {

    private static final Log log = LogFactory.getLog(Lease.class);

    private enum State {
        HELD,
        LOST,
        RELEASED
    }

    final LockId id;
    final LockRequest request;
    final Claim claim;
    final Claim.Grant grant;
    final long grantedAt;
    /** Completes on the thread that finds the loss. */
    final CompletableFuture<Void> lost = new CompletableFuture<>();
    /** Whether the lease still has its line's turn. */
    final AtomicBoolean turn;

    private final Scheduler clock;
    private final AtomicReference<State> state = new AtomicReference<>(State.HELD);
    private final AtomicLong validUntil;
    private volatile long renewAt;
    private volatile @Nullable Hold hold;

    Lease(LockId id, LockRequest request, Claim claim, Claim.Grant grant, boolean turn, Scheduler clock) {
        this.id = id;
        this.request = request;
        this.claim = claim;
        this.grant = grant;
        this.turn = new AtomicBoolean(turn);
        this.clock = clock;
        this.grantedAt = clock.now();
        this.validUntil = new AtomicLong(grant.validUntil());
        planRenewal();
    }

    /** Starts the next owner's tenure, with the next token. */
    Hold nextHold(Waiter waiter) {
        Hold last = hold;
        Hold next = new Hold(this, waiter, last == null ? grant.token() : last.token + 1, clock.now());
        hold = next;
        return next;
    }

    @Nullable
    Hold currentHold() {
        return hold;
    }

    boolean isHeld() {
        if (state.get() == State.HELD && clock.now() >= validUntil.get()) {
            lose("its lease ran out");
        }
        return state.get() == State.HELD;
    }

    /** Takes in the store's answer to a renewal or a check, and tells whether the lock is still held. */
    boolean confirm(OptionalLong until) {
        if (until.isEmpty()) {
            lose("the store no longer has it");
        } else if (isHeld()) {
            validUntil.accumulateAndGet(until.getAsLong(), Math::max);
        }
        return isHeld();
    }

    /** True once for each renewal; {@link #renewalEnded} allows the next. */
    boolean startRenewalIfDue(long by) {
        if (renewAt > by) {
            return false;
        }
        renewAt = Long.MAX_VALUE;
        return true;
    }

    /** @param answer null if the store could not tell, and is to be asked again at once */
    void renewalEnded(@Nullable OptionalLong answer) {
        if (answer == null) {
            renewAt = 0;
        } else if (confirm(answer)) {
            planRenewal();
        }
    }

    void lose(String reason) {
        if (state.compareAndSet(State.HELD, State.LOST)) {
            log.warn("Lost the lock on '" + id.key().replaceAll("\\p{Cntrl}", "?") + "' in " + id.store() + ": "
                    + reason);
            lost.complete(null);
        }
    }

    /** False if the lock was lost first. */
    boolean beginRelease() {
        return isHeld() && state.compareAndSet(State.HELD, State.RELEASED);
    }

    private void planRenewal() {
        long now = clock.now();
        renewAt = request.renewed() ? now + Math.min(request.lease(), validUntil.get() - now) / 3 : Long.MAX_VALUE;
    }
}
