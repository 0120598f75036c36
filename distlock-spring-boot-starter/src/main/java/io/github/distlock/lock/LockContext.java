package io.github.distlock.lock;

import io.github.distlock.internal.CallScope;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gives code under a lock its handle: {@code LockContext.current().fencingToken()}. */
public final class LockContext {
    private LockContext() {}

    /**
     * The innermost handle of this thread.
     *
     * @throws IllegalStateException if the thread is not under a lock
     */
    public static LockHandle current() {
        return find().orElseThrow(() -> new IllegalStateException("This thread is not under a lock. Call the method "
                + "through its bean, or pass a handle to this thread with LockContext.callWith(handle, ...)"));
    }

    /** The innermost handle of this thread, if it is under a lock. */
    public static Optional<LockHandle> find() {
        return CallScope.all(LockHandle.class).stream().findFirst();
    }

    /**
     * Makes the handle current while the body runs: on another thread, or in a unit test. A transaction that the body
     * begins checks the lock before it commits. The handle is neither re-entered nor closed.
     */
    public static <T extends @Nullable Object> T callWith(LockHandle handle, Supplier<T> body) {
        return CallScope.call(handle, body);
    }
}
