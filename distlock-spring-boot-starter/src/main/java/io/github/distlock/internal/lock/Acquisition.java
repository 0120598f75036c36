package io.github.distlock.internal.lock;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.lock.LockLostException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the holds of one request: in the keys' order, under one deadline, all or none. Cancelling the result gives
 * up and releases what was gathered.
 */
final class Acquisition {

    private final CompletableFuture<Optional<Handle>> result = new CompletableFuture<>();
    private final LockEngine engine;
    private final LockRequest request;
    private final Map<String, Hold> holds;
    private final List<Hold> granted = new ArrayList<>();
    private final String thread = Thread.currentThread().getName();
    private final long waitUntil;
    private volatile @Nullable Waiter waiter;

    private Acquisition(LockEngine engine, LockRequest request, Map<String, Hold> entered) {
        this.engine = engine;
        this.request = request;
        this.holds = entered;
        this.waitUntil = engine.scheduler.now() + request.waitTime();
    }

    /**
     * Empty means busy.
     *
     * @param entered the holds that the caller has re-entered, in a map that now belongs to the acquisition
     * @param place the call's place among the calls of its transaction, if it has one
     */
    static CompletableFuture<Optional<Handle>> start(
            LockEngine engine, LockRequest request, Map<String, Hold> entered, KeptLocks.@Nullable Place place) {
        Telemetry.Span span = engine.telemetry.start(Telemetry.Activity.LOCK_WAIT, request.method(), request.store());
        Acquisition acquisition = new Acquisition(engine, request, entered);
        acquisition.result.whenComplete((handle, failure) -> {
            if (failure != null) {
                acquisition.stopWaiter();
            }
            span.end(
                    failure == null
                            ? (handle.isPresent() ? "acquired" : "busy")
                            : failure instanceof CancellationException ? "cancelled" : "unavailable");
        });
        if (place == null) {
            acquisition.takeFrom(0);
        } else {
            acquisition.takeAfterEarlierCalls(place);
        }
        return acquisition.result;
    }

    private void takeAfterEarlierCalls(KeptLocks.Place place) {
        // Whichever completes this first goes on alone: the earlier calls' end, the time limit, or giving up.
        CompletableFuture<Boolean> reached = place.reached().thenApply(ended -> true);
        if (!reached.isDone()) {
            Future<?> timeUp = engine.scheduler.at(waitUntil, () -> reached.complete(false));
            reached.thenRun(() -> timeUp.cancel(false));
            result.whenComplete((handle, failure) -> reached.complete(false));
        }
        reached.thenAccept(inTime -> {
                    if (inTime) {
                        holds.putAll(place.enterKept());
                        takeFrom(0);
                    } else {
                        releaseAll();
                        result.complete(Optional.empty());
                    }
                })
                .exceptionally(failure -> {
                    fail(Futures.cause(failure));
                    return null;
                });
    }

    private void takeFrom(int first) {
        int index = first;
        while (index < request.keys().size() && holds.containsKey(request.keys().get(index))) {
            index++;
        }
        if (index == request.keys().size()) {
            finish();
            return;
        }
        String key = request.keys().get(index);
        int following = index + 1;
        Waiter next = new Waiter(
                new LockId(request.store(), key),
                request,
                thread,
                waitUntil,
                waitUntil + engine.settings.attemptTimeout().toNanos());
        next.result.whenComplete((hold, failure) -> {
            if (failure != null) {
                fail(failure);
            } else if (hold.isEmpty()) {
                releaseAll();
                result.complete(Optional.empty());
            } else {
                holds.put(key, hold.get());
                granted.add(hold.get());
                takeFrom(following);
            }
        });
        waiter = next;
        if (result.isDone()) {
            stopWaiter();
        } else {
            engine.take(next);
        }
    }

    private void finish() {
        List<Hold> lost =
                holds.values().stream().filter(hold -> !hold.lease.isHeld()).toList();
        if (lost.isEmpty()) {
            Handle handle = new Handle(engine, request, holds, granted);
            if (!result.complete(Optional.of(handle))) {
                handle.release();
            }
        } else if (!granted.containsAll(lost)) {
            fail(new LockLostException(
                    "The lock on " + request.describe() + " was lost before the call could re-enter it", null));
        } else if (engine.scheduler.now() < waitUntil) {
            startOver();
        } else {
            fail(new StoreUnavailableException(
                    "The lease on " + request.describe() + " ended before the call could use it", null));
        }
    }

    /** Nothing has run yet. All new holds go back, so that the keys are still taken in their order. */
    private void startOver() {
        holds.values().removeAll(granted);
        granted.forEach(engine::release);
        granted.clear();
        takeFrom(0);
    }

    private void fail(Throwable failure) {
        releaseAll();
        result.completeExceptionally(failure);
    }

    private void stopWaiter() {
        Waiter current = waiter;
        if (current != null) {
            current.result.cancel(false);
        }
    }

    private void releaseAll() {
        holds.values().forEach(engine::release);
    }
}
