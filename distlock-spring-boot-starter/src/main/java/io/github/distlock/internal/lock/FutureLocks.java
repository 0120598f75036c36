package io.github.distlock.internal.lock;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Holds a lock until the future that a method returns has ended. */
final class FutureLocks {

    private FutureLocks() {}

    /** The caller gets a future of its own, so cancelling it cannot free the lock while the work runs. */
    static @Nullable Object call(
            DefaultLockTemplate locks,
            LockRequest request,
            Supplier<@Nullable Object> body,
            Supplier<@Nullable Object> whenBusy) {
        Handle handle;
        try {
            handle = locks.tryAcquire(request).orElse(null);
            if (handle == null) {
                return whenBusy.get();
            }
        } catch (DistlockException e) {
            return failedFuture(e);
        }
        Object work;
        try {
            work = Scope.call(handle, body);
        } catch (Throwable failure) {
            DefaultLockTemplate.leave(handle, false, failure);
            throw failure;
        }
        if (!(work instanceof CompletionStage<?> stage)) {
            DefaultLockTemplate.leave(handle, false, null);
            return work;
        }
        CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
        stage.whenComplete((value, thrown) -> {
            Throwable failure = thrown == null ? null : Futures.cause(thrown);
            locks.engine.scheduler.offloaded(handle.release()).thenAccept(held -> {
                Throwable ending = held ? failure : handle.afterLoss(failure);
                if (ending == null) {
                    result.complete(value);
                } else {
                    result.completeExceptionally(ending);
                }
            });
        });
        return result;
    }
}
