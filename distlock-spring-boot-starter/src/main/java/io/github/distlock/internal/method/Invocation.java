package io.github.distlock.internal.method;

import io.github.distlock.internal.Attributes;
import io.github.distlock.internal.Futures;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;

/** One call of an annotated method. What the method throws passes through unchanged, checked or not. */
@SuppressWarnings("ArrayRecordComponent")
public record Invocation(
        Method method, @Nullable Object target, @Nullable Object[] args, Chain chain, Supplier<Attributes> shared) {
    /** The advice further in, and then the body. */
    interface Chain {
        @Nullable
        Object proceed(@Nullable Object[] args) throws Throwable;

        default Optional<Object> next() {
            return Optional.empty();
        }
    }

    private record Skipped(boolean value) {}

    /** A call of a method that has no body. */
    public Invocation(Method method, Object target, @Nullable Object[] args) {
        this(method, target, args, none -> null, Attributes::new);
    }

    /** What all of distlock's advice on this call shares, over all the tries that advice further out makes of it. */
    public Attributes attributes() {
        return shared.get();
    }

    /** It may be called later, and on any thread. */
    public @Nullable Object proceed() {
        return proceedWith(args);
    }

    public @Nullable Object proceedWith(@Nullable Object[] arguments) {
        try {
            return chain.proceed(arguments);
        } catch (Throwable failure) {
            throw Futures.rethrow(failure);
        }
    }

    /** The advice that {@link #proceed} runs first. Empty if there is none, or it cannot be told, as with weaving. */
    public Optional<Object> nextAdvice() {
        return chain.next();
    }

    /** Tells advice further out whether the result stands in for a body that has not run. */
    public void setSkipped(boolean skipped) {
        attributes().put(Skipped.class, new Skipped(skipped));
    }

    public boolean wasSkipped() {
        return attributes().get(Skipped.class, () -> new Skipped(false)).value();
    }

    /** The call once it has returned, for an expression that uses {@code #result}. */
    public Invocation withResult(@Nullable Object result) {
        @Nullable Object[] values = Arrays.copyOf(args, args.length + 1);
        values[args.length] = result;
        return new Invocation(method, target, values, chain, shared);
    }

    /** Calls another method of the bean, not through its proxy, with the same arguments. A suspend function gives a publisher. */
    public @Nullable Object invoke(Method other) {
        try {
            return AopUtils.invokeJoinpointUsingReflection(target, other, args);
        } catch (Throwable failure) {
            throw Futures.rethrow(failure);
        }
    }
}
