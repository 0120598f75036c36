package io.github.distlock.internal.lock.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.store.OwnerIds;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockLostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes all the keys of one request or none of them, under one deadline. It asks for them all at once. If one is busy, it
 * keeps those before that one, gives the later ones back, and waits. Then it goes on with twice as many each time.
 *
 * <p>Invariant: it waits for one key at a time, with none of the later ones that it has taken, so there is no deadlock.
 * Every holder that it has gathered is either in its result or released.
 */
public final class Acquisition {
    /** The least time that a rival gets to give back a key that it has taken ahead of its turn. */
    private static final long GRACE = MILLISECONDS.toNanos(50);

    private final CompletableFuture<Optional<DefaultLockHandle>> result = new CompletableFuture<>();
    private final LockEngine engine;
    private final LockRequest request;
    private final OwnerIds ids;
    private final Scheduler scheduler;
    private final Telemetry.Span span;
    private final Map<String, Holder> holders = new HashMap<>();
    private final List<Holder> granted = new ArrayList<>();
    private final long waitUntil;
    private final long attemptTimeout;
    /** Until when a rival may still be giving back what it took ahead of its turn. */
    private volatile long graceUntil;

    private volatile List<Waiter> waiters = List.of();
    private volatile @Nullable String givenUpFor;

    /** It runs before the caller hears of a refusal, whose next call would otherwise still find this one in its way. */
    private volatile Runnable leave = () -> {};

    /** The calls that came before this one in its transaction, and whose locks it may share. */
    public interface EarlierCalls {
        /** Completes when those that this call must not overlap have ended. */
        CompletableFuture<Void> ended();

        /** Enters the holders that they have left to the transaction. */
        Map<String, Holder> enterKept();

        /** Lets the later calls go on. */
        void leave();
    }

    Acquisition(LockEngine engine, LockRequest request, OwnerIds ids, Duration attemptTimeout) {
        this.engine = engine;
        this.request = request;
        this.ids = ids;
        this.scheduler = engine.scheduler();
        this.span = engine.observe("distlock.lock.wait", request);
        this.waitUntil = scheduler.now() + request.waitTime();
        this.attemptTimeout = attemptTimeout.toNanos();
    }

    /**
     * Empty means busy. Cancelling the result gives up.
     *
     * @param entered the holders that the caller has re-entered
     * @param earlier null outside a transaction
     */
    public CompletableFuture<Optional<DefaultLockHandle>> start(
            Map<String, Holder> entered, @Nullable EarlierCalls earlier) {
        holders.putAll(entered);
        LockLog.waits(request);
        result.whenComplete((handle, failure) -> {
            if (failure != null) {
                stopWaiters();
                leave.run();
                LockLog.refused(request, failure::toString);
            }
        });
        if (earlier == null) {
            takeAll();
        } else {
            leave = earlier::leave;
            takeAfter(earlier);
        }
        return result;
    }

    /** Ends the wait now, as if its time had run out. */
    public void giveUp(String reason) {
        givenUpFor = reason;
        if (result.complete(Optional.empty())) {
            stopWaiters();
            leave.run();
            LockLog.refused(request, () -> reason);
        }
    }

    /** Reports the wait once it has ended: on this thread, if it has already. */
    public void report() {
        result.whenComplete((handle, failure) -> span.end(
                failure == null
                        ? (handle.isPresent() ? "acquired" : "busy")
                        : failure instanceof CancellationException ? "cancelled" : "unavailable"));
    }

    /** What a call ends in if its result is empty. */
    public LockBusyException busyException() {
        return new LockBusyException(
                "The lock on " + request.describe()
                        + (givenUpFor != null
                                ? " was busy, and the wait was cut short: " + givenUpFor
                                : " stayed busy for " + NANOSECONDS.toMillis(request.waitTime()) + "ms: " + whyBusy()),
                request.keys());
    }

    private String whyBusy() {
        Waiter refused = waiters.stream()
                .filter(waiter -> waiter.holder() == null)
                .findFirst()
                .orElse(null);
        if (refused == null) {
            return "it is held in the same transaction, by " + ids.describeOwn();
        }
        String key =
                request.keys().size() == 1 ? "it" : LogText.quoted(refused.id().key());
        return key
                + (refused.rival().isEmpty()
                        ? " is passing to another caller"
                        : " is held by " + ids.describe(refused.rival()));
    }

    private void takeAfter(EarlierCalls earlier) {
        // Whichever completes this first goes on alone: the earlier calls' end, the time limit, or giving up.
        CompletableFuture<Boolean> reached = earlier.ended().thenApply(ended -> true);
        scheduler.unlessDone(reached, Timer.WAIT_TIME, waitUntil, () -> reached.complete(false));
        result.whenComplete((handle, failure) -> reached.complete(false));
        reached.thenAccept(inTime -> {
                    if (inTime) {
                        holders.putAll(earlier.enterKept());
                        takeAll();
                    } else {
                        busy();
                    }
                })
                .exceptionally(failure -> {
                    fail(Futures.cause(failure));
                    return null;
                });
    }

    private void takeAll() {
        List<String> keys = new ArrayList<>(request.keys());
        keys.removeIf(holders::containsKey);
        take(keys, Integer.MAX_VALUE);
    }

    /** @param reach how many of the keys it may ask for at once */
    private void take(List<String> keys, int reach) {
        if (keys.isEmpty()) {
            finish();
            return;
        }
        int most = keys.size() == 1 ? 1 : Math.min(Math.min(reach, keys.size()), engine.keysAtOnce(request));
        int count = 0;
        while (most > 1 && count < most && !engine.isWanted(keys.get(count), request)) {
            count++;
        }
        if (count > 1) {
            tryAtOnce(keys, count);
        } else {
            waitForFirst(keys, reach);
        }
    }

    private void waitForFirst(List<String> keys, int nextReach) {
        ask(keys.subList(0, 1), new Wait(Math.max(waitUntil, graceUntil), waitUntil + attemptTimeout, false), kept -> {
            if (kept == 0) {
                busy();
            } else {
                take(keys.subList(1, keys.size()), nextReach);
            }
        });
    }

    private void tryAtOnce(List<String> keys, int count) {
        long askedAt = scheduler.now();
        ask(keys.subList(0, count), new Wait(waitUntil, Math.min(waitUntil, askedAt) + attemptTimeout, true), kept -> {
            List<String> rest = keys.subList(kept, keys.size());
            long now = scheduler.now();
            if (kept == count) {
                take(rest, 2 * count);
            } else if (granted.isEmpty() && now >= waitUntil) {
                busy();
            } else {
                // Rivals can each get a part. The one with the first key outwaits the others, even with no wait time.
                long patience = granted.isEmpty() ? 0 : Math.max(GRACE, 3 * (now - askedAt));
                graceUntil = Math.min(now + patience, waitUntil + attemptTimeout / 2);
                waitForFirst(rest, 2);
            }
        });
    }

    /** Keeps the keys up to the first that it does not get. Unless a waiter has failed, it passes their number on. */
    private void ask(List<String> keys, Wait terms, IntConsumer next) {
        List<Waiter> asking = new ArrayList<>(keys.size());
        keys.forEach(key -> asking.add(engine.newWaiter(key, request, terms)));
        AtomicInteger open = new AtomicInteger(asking.size());
        for (Waiter waiter : asking) {
            waiter.whenEnded((holder, failure) -> {
                if (open.decrementAndGet() == 0) {
                    keepInOrder(asking, next);
                }
            });
        }
        waiters = asking;
        if (result.isDone()) {
            stopWaiters();
        } else {
            asking.forEach(engine::take);
        }
    }

    private void keepInOrder(List<Waiter> ended, IntConsumer next) {
        int kept = 0;
        for (Holder holder; kept < ended.size() && (holder = ended.get(kept).holder()) != null; kept++) {
            holders.put(holder.key(), holder);
            granted.add(holder);
        }
        Throwable failure = null;
        for (Waiter later : ended.subList(kept, ended.size())) {
            Optional.ofNullable(later.holder()).ifPresent(engine::release);
            failure = failure == null ? later.failure() : failure;
        }
        if (failure == null) {
            next.accept(kept);
        } else {
            fail(failure);
        }
    }

    private void finish() {
        List<Holder> lost = new ArrayList<>(holders.values());
        lost.removeIf(Holder::isHeld);
        if (lost.isEmpty()) {
            DefaultLockHandle handle = new DefaultLockHandle(engine, request, holders, granted);
            LockLog.granted(request, granted);
            if (!result.complete(Optional.of(handle))) {
                handle.release();
            }
        } else if (!granted.containsAll(lost)) {
            fail(new LockLostException(
                    "The lock on " + request.describe() + " was lost before the call could re-enter it", null));
        } else if (scheduler.now() < waitUntil) {
            startOver();
        } else {
            fail(new StoreUnavailableException(
                    "The lease on " + request.describe() + " ended before the call could use it", null));
        }
    }

    /** Nothing has run yet. All the new keys go back, so that they are still taken in their order. */
    private void startOver() {
        holders.values().removeAll(granted);
        granted.forEach(engine::release);
        granted.clear();
        takeAll();
    }

    private void busy() {
        LockLog.refused(request, this::whyBusy);
        holders.values().forEach(engine::release);
        leave.run();
        result.complete(Optional.empty());
    }

    private void fail(Throwable failure) {
        holders.values().forEach(engine::release);
        leave.run();
        result.completeExceptionally(failure);
    }

    private void stopWaiters() {
        waiters.forEach(waiter -> waiter.fail(new CancellationException()));
    }
}
