package io.github.distlock.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the calls that are running on this thread have brought with them: the handles of their locks, and hooks for the
 * transactions that they begin.
 */
public final class CallScope {
    private static final ThreadLocal<@Nullable Frame> CURRENT = new ThreadLocal<>();

    private record Frame(Object entry, @Nullable Frame outer) {}

    private CallScope() {}

    public static <T extends @Nullable Object> T call(Object entry, Supplier<T> body) {
        Runnable exit = enter(entry);
        try {
            return body.get();
        } finally {
            exit.run();
        }
    }

    /** Adds the entry, and gives the step that restores the scope as it was. */
    static Runnable enter(Object entry) {
        Frame outer = CURRENT.get();
        CURRENT.set(new Frame(entry, outer));
        return () -> CURRENT.set(outer);
    }

    /** The entries of this type, innermost first. */
    public static <T> List<T> all(Class<T> type) {
        List<T> found = new ArrayList<>();
        for (Frame frame = CURRENT.get(); frame != null; frame = frame.outer()) {
            if (type.isInstance(frame.entry())) {
                found.add(type.cast(frame.entry()));
            }
        }
        return found;
    }
}
