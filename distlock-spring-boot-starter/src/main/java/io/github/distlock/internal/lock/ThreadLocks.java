package io.github.distlock.internal.lock;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.CallersFuture;
import io.github.distlock.internal.Futures;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Locks an annotated method on its caller's thread, until it returns and any future that it returns has ended. */
final class ThreadLocks {

    private final DefaultLockTemplate locks;
    private final LateWork lateWork;

    ThreadLocks(DefaultLockTemplate locks, LateWork lateWork) {
        this.locks = locks;
        this.lateWork = lateWork;
    }

    /** For a declared type that nothing can stand in for, so the caller gets the method's own result. */
    @Nullable
    Object call(LockRequest request, Body body) {
        LockedCall call = locks.begin(request, true).orElse(null);
        if (call == null) {
            return body.whenBusy().get();
        }
        Object result = locks.run(call, reporting(body));
        CompletionStage<?> work = lateWork.behind(result);
        if (work == null) {
            call.finishNow(null);
            return result;
        }
        // Some stages refuse isDone(), so ours tells.
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        work.whenComplete((value, failure) -> {
            if (failure instanceof CancellationException) {
                lateWork.warnOfCancel();
            }
            ended.complete(true);
        });
        if (ended.isDone()) {
            call.finishNow(null);
        } else {
            ended.thenRun(call::abandon);
        }
        return result;
    }

    /** The caller gets a future of its own, so cancelling it cannot free the lock while the work runs. */
    @Nullable
    Object callForFuture(LockRequest request, Body body) {
        LockedCall call;
        try {
            call = locks.begin(request, false).orElse(null);
            if (call == null) {
                return body.whenBusy().get();
            }
        } catch (DistlockException e) {
            return failedFuture(e);
        }
        Object result = call.run(reporting(body));
        CompletionStage<?> work = lateWork.behind(result);
        if (work == null) {
            call.finishNow(null);
            return result;
        }
        CompletableFuture<@Nullable Object> own = new CallersFuture<>();
        work.whenComplete((value, thrown) -> {
            Throwable failure = thrown == null ? null : Futures.cause(thrown);
            body.ended().accept(failure);
            locks.engine.scheduler.offloaded(call.finish(failure)).thenAccept(ending -> {
                if (ending == null) {
                    own.complete(value);
                } else {
                    own.completeExceptionally(ending);
                }
            });
        });
        return own;
    }

    private static Supplier<@Nullable Object> reporting(Body body) {
        return () -> {
            try {
                Object result = body.method().get();
                body.ended().accept(null);
                return result;
            } catch (Throwable failure) {
                body.ended().accept(failure);
                throw failure;
            }
        };
    }
}
