package io.github.distlock.internal.lock;

import io.github.distlock.internal.Telemetry;
import io.github.distlock.lock.LockLostException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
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
     */
    static CompletableFuture<Optional<Handle>> start(
            LockEngine engine, LockRequest request, Map<String, Hold> entered) {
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
        acquisition.takeFrom(0);
        return acquisition.result;
    }

    /** Gives up on an acquisition, whether or not it has succeeded meanwhile. */
    static void abandon(CompletableFuture<Optional<Handle>> acquisition) {
        acquisition.cancel(false);
        acquisition.thenAccept(handle -> handle.ifPresent(Handle::release));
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
                releaseAll();
                result.completeExceptionally(failure);
            } else if (hold.isEmpty()) {
                releaseAll();
                result.complete(Optional.empty());
            } else {
                holds.put(key, hold.get());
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
        if (!holds.values().stream().allMatch(hold -> hold.lease.isHeld())) {
            releaseAll();
            result.completeExceptionally(new LockLostException(
                    "The lock on " + request.describe() + " was lost before the call could use it", null));
            return;
        }
        Handle handle = new Handle(engine, request, holds);
        if (!result.complete(Optional.of(handle))) {
            handle.release();
        }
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
