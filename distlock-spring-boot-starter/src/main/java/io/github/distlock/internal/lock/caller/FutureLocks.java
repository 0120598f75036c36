package io.github.distlock.internal.lock.caller;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.CallbackPool;
import io.github.distlock.internal.CallersFuture;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.fence.Fencing;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.method.AnnotatedMethod;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** Keeps the lock of a blocking caller until the future that its method has returned ends. */
public final class FutureLocks {

    private final BlockingLocks locks;
    private final CallbackPool callbacks;
    private final LateWork lateWork;

    public FutureLocks(BlockingLocks locks, Scheduler scheduler) {
        this.locks = locks;
        this.callbacks = new CallbackPool(scheduler);
        this.lateWork = new LateWork(scheduler);
    }

    /** Warns if the method's return type shows work that its lock cannot follow. */
    public void check(AnnotatedMethod method) {
        lateWork.check(method);
    }

    /** Ends a call whose caller gets the method's own result: now, or when that result ends if it is a future. */
    public void finishAfter(@Nullable Object result, AnnotatedMethod method, LockedCall call) {
        CompletionStage<?> work = lateWork.behind(method, result);
        if (work == null) {
            call.finishNow(null);
            return;
        }
        // Some stages refuse isDone(), so ours tells.
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        work.whenComplete((value, failure) -> {
            if (failure instanceof CancellationException) {
                lateWork.warnOfCancel(method);
            }
            ended.complete(true);
        });
        if (ended.isDone()) {
            call.finishNow(null);
        } else {
            ended.thenRun(call::abandon);
        }
    }

    /** The caller gets a future of its own, so cancelling it cannot free the lock while the work runs. */
    public @Nullable Object call(AnnotatedMethod method, LockRequest request, Body body) {
        LockedCall call;
        try {
            call = locks.begin(request, false, Fencing.NONE);
            if (call.isBusy()) {
                return body.whenBusy().apply(call);
            }
        } catch (DistlockException e) {
            return failedFuture(e);
        }
        Object result = call.run(body::runAndReport);
        CompletionStage<?> work = lateWork.behind(method, result);
        if (work == null) {
            call.finishNow(null);
            return result;
        }
        CompletableFuture<@Nullable Object> own = new CallersFuture<>();
        work.whenComplete((value, thrown) -> {
            Throwable failure = thrown == null ? null : Futures.cause(thrown);
            body.ended().accept(failure);
            callbacks.deliver(call.finish(failure)).thenAccept(ending -> {
                if (ending == null) {
                    own.complete(value);
                } else {
                    own.completeExceptionally(ending);
                }
            });
        });
        return own;
    }
}
