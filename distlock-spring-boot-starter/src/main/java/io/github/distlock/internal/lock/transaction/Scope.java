package io.github.distlock.internal.lock.transaction;

import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.lock.LockContext;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The handles whose bodies are running on this thread, innermost first. */
public record Scope(DefaultLockHandle handle, @Nullable Scope outer) {

    private static final ThreadLocal<@Nullable Scope> CURRENT = new ThreadLocal<>();

    /** Runs the body with the handle as {@link LockContext#current()}, and as one that its transactions check. */
    public static <T extends @Nullable Object> T call(DefaultLockHandle handle, Supplier<T> body) {
        return guard(handle, () -> LockContext.callWith(handle, body));
    }

    /** Runs the body with the handle as one that its transactions check, but that its code does not see. */
    public static <T extends @Nullable Object> T guard(DefaultLockHandle handle, Supplier<T> body) {
        Scope outer = CURRENT.get();
        // A handle that the application has passed to this thread is about to be hidden, but still counts.
        CURRENT.set(new Scope(
                handle,
                LockContext.find().orElse(null) instanceof DefaultLockHandle passed
                        ? new Scope(passed, outer)
                        : outer));
        try {
            return handle.traced(body);
        } finally {
            CURRENT.set(outer);
        }
    }

    /** As {@link #guard}, for a coroutine that is about to run on this thread. It gives what undoes that. */
    public static Runnable enter(DefaultLockHandle handle) {
        Scope outer = CURRENT.get();
        CURRENT.set(new Scope(handle, outer));
        return () -> CURRENT.set(outer);
    }

    /** Includes a handle that the application has set through {@link LockContext#callWith}. */
    static Set<DefaultLockHandle> handles() {
        Set<DefaultLockHandle> handles = new LinkedHashSet<>();
        if (LockContext.find().orElse(null) instanceof DefaultLockHandle innermost) {
            handles.add(innermost);
        }
        for (Scope scope = CURRENT.get(); scope != null; scope = scope.outer) {
            handles.add(scope.handle);
        }
        return handles;
    }
}
