package io.github.distlock.internal;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the calls that are running on this thread have brought with them: the handles of their locks, and hooks for the
 * transactions that they begin.
 */
public final class CallScope {
    private static final ThreadLocal<@Nullable Frame> CURRENT = new ThreadLocal<>();

    private static final ThreadLocal<Deque<Supplier<?>>> LASTING = ThreadLocal.withInitial(() -> new ArrayDeque<>(1));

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

    /** Gives the thread a lasting entry, for as long as the supplier gives one. {@link #all} does not show it. */
    public static void enterWhile(Supplier<? extends @Nullable Object> entry) {
        Deque<Supplier<?>> lasting = LASTING.get();
        // Each call drops more than it adds, so a thread that never looks at them does not collect them.
        for (int i = 0; i < 2 && !lasting.isEmpty(); i++) {
            Supplier<?> oldest = lasting.remove();
            if (oldest.get() != null) {
                lasting.add(oldest);
            }
        }
        lasting.add(entry);
    }

    /** Those of {@link #enterWhile}. */
    public static <T> List<T> lasting(Class<T> type) {
        LASTING.get().removeIf(entry -> entry.get() == null);
        return LASTING.get().stream()
                .map(Supplier::get)
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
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
