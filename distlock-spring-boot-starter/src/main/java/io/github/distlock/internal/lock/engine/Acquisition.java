package io.github.distlock.internal.lock.engine;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.lock.LockLostException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Takes all the keys of one request or none of them, in the keys' order and under one deadline.
 *
 * <p>Invariant: it waits for one key at a time, and every holder that it has gathered is either in its result or released.
 */
public final class Acquisition {

    private final CompletableFuture<Optional<DefaultLockHandle>> result = new CompletableFuture<>();
    private final LockEngine engine;
    private final LockRequest request;
    private final Scheduler scheduler;
    private final Telemetry telemetry;
    private final Map<String, Holder> holders = new HashMap<>();
    private final List<Holder> granted = new ArrayList<>();
    private final String thread = Thread.currentThread().getName();
    private final long waitUntil;
    private volatile @Nullable Waiter waiter;

    /** The calls that came before this one in its transaction, and whose locks it may share. */
    public interface EarlierCalls {
        /** Completes when those that this call must not overlap have ended. */
        CompletableFuture<Void> ended();

        /** Enters the holders that they have left to the transaction. */
        Map<String, Holder> enterKept();
    }

    Acquisition(LockEngine engine, LockRequest request, Scheduler scheduler, Telemetry telemetry) {
        this.engine = engine;
        this.request = request;
        this.scheduler = scheduler;
        this.telemetry = telemetry;
        this.waitUntil = scheduler.now() + request.waitTime();
    }

    /**
     * Empty means busy. Cancelling the result gives up.
     *
     * @param entered the holders that the caller has re-entered
     * @param earlier null outside a transaction
     */
    public CompletableFuture<Optional<DefaultLockHandle>> start(
            Map<String, Holder> entered, @Nullable EarlierCalls earlier) {
        Telemetry.Span span = telemetry.start(Telemetry.Activity.LOCK_WAIT, request.method(), request.store());
        holders.putAll(entered);
        result.whenComplete((handle, failure) -> {
            if (failure != null) {
                stopWaiter();
            }
            span.end(
                    failure == null
                            ? (handle.isPresent() ? "acquired" : "busy")
                            : failure instanceof CancellationException ? "cancelled" : "unavailable");
        });
        if (earlier == null) {
            takeFrom(0);
        } else {
            takeAfter(earlier);
        }
        return result;
    }

    private void takeAfter(EarlierCalls earlier) {
        // Whichever completes this first goes on alone: the earlier calls' end, the time limit, or giving up.
        CompletableFuture<Boolean> reached = earlier.ended().thenApply(ended -> true);
        if (!reached.isDone()) {
            Future<?> timeUp = scheduler.at(Timer.WAIT_TIME, waitUntil, () -> reached.complete(false));
            reached.thenRun(() -> timeUp.cancel(false));
            result.whenComplete((handle, failure) -> reached.complete(false));
        }
        reached.thenAccept(inTime -> {
                    if (inTime) {
                        holders.putAll(earlier.enterKept());
                        takeFrom(0);
                    } else {
                        busy();
                    }
                })
                .exceptionally(failure -> {
                    fail(Futures.cause(failure));
                    return null;
                });
    }

    private void takeFrom(int first) {
        List<String> keys = request.keys();
        int index = first;
        while (index < keys.size() && holders.containsKey(keys.get(index))) {
            index++;
        }
        if (index == keys.size()) {
            finish();
            return;
        }
        String key = keys.get(index);
        int following = index + 1;
        Waiter next = engine.newWaiter(key, request, thread, waitUntil);
        next.whenEnded((holder, failure) -> {
            if (failure != null) {
                fail(failure);
            } else if (holder.isEmpty()) {
                busy();
            } else {
                holders.put(key, holder.get());
                granted.add(holder.get());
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
        List<Holder> lost =
                holders.values().stream().filter(holder -> !holder.isHeld()).toList();
        if (lost.isEmpty()) {
            DefaultLockHandle handle = new DefaultLockHandle(engine, request, holders, granted, scheduler, telemetry);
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
        takeFrom(0);
    }

    private void busy() {
        holders.values().forEach(engine::release);
        result.complete(Optional.empty());
    }

    private void fail(Throwable failure) {
        holders.values().forEach(engine::release);
        result.completeExceptionally(failure);
    }

    private void stopWaiter() {
        Waiter current = waiter;
        if (current != null) {
            current.fail(new CancellationException());
        }
    }
}
