package io.github.distlock.internal.lock;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.lock.LockType;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.stream.Collectors;

/**
 * Takes and releases single keys without blocking.
 *
 * <p>A waiter is IN LINE, then ASKING the store, then HOLDING. It leaves the line in one of four ways: it gets the
 * turn and asks; the holder hands its lease over; its time is up, and it asks once without the turn; or it gives up.
 * The turn stays with a sole holder's lease until that is released or lost.
 */
public final class LockEngine {

    /** How long at most the next local waiter holds back after a release, so that another instance goes first. */
    private static final long COURTESY = MILLISECONDS.toNanos(2);

    final LockSettings settings;
    final Scheduler scheduler;
    final Telemetry telemetry;

    final LockStores stores;
    private final Lines lines = new Lines();
    private final Watchdog watchdog;
    private final Set<Waiter> waiters = ConcurrentHashMap.newKeySet();

    /** A lock that this instance holds. */
    public record HeldLock(
            String key, String store, LockType type, String method, String thread, long ageMillis, int waiters) {}

    public LockEngine(LockStores stores, LockSettings settings, Scheduler scheduler, Telemetry telemetry) {
        this.stores = stores;
        this.settings = settings;
        this.scheduler = scheduler;
        this.telemetry = telemetry;
        this.watchdog = new Watchdog(stores::get, settings.watchdogTimeout(), scheduler);
    }

    /** Starts the waiter on its way. Cancelling its result gives up. */
    void take(Waiter waiter) {
        waiters.add(waiter);
        waiter.result.whenComplete((hold, failure) -> waiters.remove(waiter));
        if (!waiter.request.queuesLocally() || scheduler.now() >= waiter.waitUntil) {
            ask(waiter, false);
        } else if (lines.join(waiter)) {
            ask(waiter, true);
        } else {
            // Asking at the end tells a busy lock from a store that is down.
            Future<?> timeUp = scheduler.at(waiter.waitUntil, () -> {
                if (lines.leave(waiter)) {
                    ask(waiter, false);
                }
            });
            waiter.result.whenComplete((hold, failure) -> {
                timeUp.cancel(false);
                if (failure != null) {
                    lines.leave(waiter);
                }
            });
        }
    }

    /** Drops one handle's share of a hold, and tells whether the lock was held until now. Never fails. */
    CompletableFuture<Boolean> release(Hold hold) {
        Lease lease = hold.lease;
        if (!hold.leave()) {
            return completedFuture(lease.isHeld());
        }
        long now = scheduler.now();
        Waiter next =
                mayHandOff(hold, now) ? lines.takeFirst(lease.id, waiter -> waiter.request.allowsHandOff()) : null;
        if (next != null) {
            deliver(lease, next);
            return completedFuture(true);
        }
        if (!lease.beginRelease()) {
            lease.claim.release(hold.keep(now));
            return completedFuture(false);
        }
        return lease.claim.release(hold.keep(now)).thenApply(release -> {
            watchdog.forget(lease);
            if (release == Claim.Release.AWAITED && lines.waiting(lease.id) > 0) {
                scheduler.after(COURTESY, () -> passTurn(lease));
                lease.claim.afterSuccessor(() -> passTurn(lease));
            } else {
                passTurn(lease);
            }
            if (release == Claim.Release.NOT_HELD) {
                countLoss(hold.request);
            }
            return release != Claim.Release.NOT_HELD;
        });
    }

    CompletableFuture<Boolean> forceRelease(LockId id) {
        List<Lease> own =
                watchdog.leases().stream().filter(lease -> lease.id.equals(id)).toList();
        // Only afterwards, or the next in line could be granted first and then be the one who is released.
        return stores.use(id.store())
                .forceRelease(settings.keyPrefix() + id.key())
                .whenComplete((freed, failure) -> own.forEach(lease -> lease.lose("it was released by force")));
    }

    public List<HeldLock> heldLocks() {
        Map<LockId, Long> waiting =
                waiters.stream().collect(Collectors.groupingBy(waiter -> waiter.id, Collectors.counting()));
        long now = scheduler.now();
        return watchdog.leases().stream()
                .map(Lease::currentHold)
                .filter(Objects::nonNull)
                .map(hold -> new HeldLock(
                        hold.lease.id.key(),
                        hold.request.store(),
                        hold.request.type(),
                        hold.request.method(),
                        hold.thread,
                        NANOSECONDS.toMillis(now - hold.since),
                        waiting.getOrDefault(hold.lease.id, 0L).intValue()))
                .sorted(Comparator.comparingLong(HeldLock::ageMillis).reversed())
                .toList();
    }

    public int holderCount() {
        return watchdog.leases().size();
    }

    public int waiterCount() {
        return waiters.size();
    }

    /**
     * The holders, and the local waiters whom a held key is about to pass to, each as an object that stands for it.
     *
     * @param held the keys that earlier calls found held, which this one adds to
     */
    Set<Object> users(Set<LockId> held) {
        // Waiters first, since one becomes a holder before it stops being a waiter.
        Set<Object> users = waiters.stream()
                .filter(waiter -> held.contains(waiter.id))
                .collect(Collectors.toCollection(HashSet::new));
        for (Lease lease : watchdog.leases()) {
            held.add(lease.id);
            users.add(Objects.requireNonNullElse(lease.currentHold(), lease));
        }
        return users;
    }

    /** True when the engine remembers no key at all. */
    public boolean isIdle() {
        return holderCount() == 0 && waiterCount() == 0 && lines.isEmpty();
    }

    /** Tells the holders that are left. Their locks are not released, since their code may still be running. */
    void abandonAll() {
        waiters.forEach(waiter -> waiter.result.completeExceptionally(
                new StoreUnavailableException("The application is shutting down", null)));
        watchdog.leases().forEach(lease -> lease.lose("the application is shutting down"));
    }

    private void ask(Waiter waiter, boolean turn) {
        Claim claim = stores.use(waiter.id.store()).claim(settings.keyPrefix() + waiter.id.key(), waiter.request);
        claim.acquire(waiter.waitUntil, waiter.deadline).whenComplete((grant, failure) -> {
            if (failure == null && grant.isPresent()) {
                granted(new Lease(waiter.id, waiter.request, claim, grant.get(), turn, scheduler), waiter);
                return;
            }
            if (failure == null) {
                waiter.result.complete(Optional.empty());
            } else {
                waiter.result.completeExceptionally(Futures.cause(failure));
            }
            if (turn) {
                // On the timer, or a store that fails at once would work through the whole line on one stack.
                scheduler.after(0, () -> passTurn(waiter.id));
            }
        });
        waiter.result.whenComplete((hold, failure) -> {
            if (failure != null) {
                claim.withdraw();
            }
        });
    }

    private void granted(Lease lease, Waiter waiter) {
        watchdog.watch(lease);
        lease.lost.thenRun(() -> {
            watchdog.forget(lease);
            passTurn(lease);
            countLoss(lease.request);
        });
        lease.claim.onLost(() -> lease.lose("the session with the store ended"));
        if (waiter.request.shared()) {
            passTurn(lease);
        }
        deliver(lease, waiter);
    }

    private void deliver(Lease lease, Waiter waiter) {
        Hold hold = lease.nextHold(waiter);
        if (!waiter.result.complete(Optional.of(hold))) {
            release(hold);
        }
    }

    private boolean mayHandOff(Hold hold, long now) {
        Lease lease = hold.lease;
        return hold.request.allowsHandOff()
                && now - lease.grantedAt < settings.handoffWindow().toNanos()
                && hold.token - lease.grant.token() < lease.grant.spareTokens()
                && hold.keep(now) == 0
                && lease.isHeld();
    }

    private void passTurn(Lease lease) {
        if (lease.turn.getAndSet(false)) {
            passTurn(lease.id);
        }
    }

    private void passTurn(LockId id) {
        Waiter next = lines.pass(id);
        if (next != null) {
            ask(next, true);
        }
    }

    private void countLoss(LockRequest request) {
        telemetry.count(Telemetry.Incident.LOCK_LOSSES, request.method(), request.store());
    }
}
