package io.github.distlock.internal.lock.caller;

import io.github.distlock.lock.LockBusyException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What an annotated call does with its lock and without it.
 *
 * @param ended told how each run of the method ended: with its failure, or with null
 */
public record Body(
        Supplier<@Nullable Object> method,
        Function<Supplier<LockBusyException>, @Nullable Object> whenBusy,
        Consumer<@Nullable Throwable> ended) {

    /** Runs the method, and reports how it ended. */
    public @Nullable Object runAndReport() {
        try {
            Object result = method.get();
            ended.accept(null);
            return result;
        } catch (Throwable failure) {
            ended.accept(failure);
            throw failure;
        }
    }
}
