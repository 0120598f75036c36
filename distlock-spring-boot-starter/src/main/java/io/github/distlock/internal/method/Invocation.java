package io.github.distlock.internal.method;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.github.distlock.internal.Futures;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.Arrays;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.reflect.MethodSignature;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.aspectj.MethodInvocationProceedingJoinPoint;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/** One call of an annotated method. What the method throws passes through unchanged, checked or not. */
public final class Invocation {

    private static final ThreadLocal<@Nullable Invocation> WATCHING = new ThreadLocal<>();

    private final @Nullable ProceedingJoinPoint joinPoint;
    private final @Nullable Object target;
    private final @Nullable Object[] args;
    private boolean skipped;
    private InnermostStep innermost = InnermostStep.NONE;

    public Invocation(ProceedingJoinPoint joinPoint) {
        this.joinPoint = joinPoint;
        this.target = joinPoint.getTarget();
        this.args = joinPoint.getArgs();
    }

    /** A call of a method that has no body. */
    public Invocation(@Nullable Object target, @Nullable Object[] args) {
        this.joinPoint = null;
        this.target = target;
        this.args = args;
    }

    public @Nullable Object[] args() {
        return args;
    }

    @Nullable
    Object target() {
        return target;
    }

    public @Nullable Object proceed() {
        try {
            return requireNonNull(joinPoint).proceed();
        } catch (Throwable failure) {
            throw Futures.rethrow(failure);
        }
    }

    /** As {@link #proceed}, after which {@link #wasSkipped} tells whether our advice further in kept the body from running.
     *
     * @param step carried out by {@link #proceedInnermost}
     */
    public @Nullable Object proceedAndWatch(InnermostStep step) {
        innermost = step;
        Invocation outer = WATCHING.get();
        WATCHING.set(this);
        try {
            return proceed();
        } finally {
            WATCHING.set(outer);
        }
    }

    /** Runs the body inside the step that the watching aspect has asked for. */
    public @Nullable Object proceedInnermost() {
        Invocation outer = watcher();
        return outer == null ? proceed() : outer.innermost.around(this::proceed);
    }

    /** Tells the watching aspect that the body will not run. */
    public void skip() {
        Invocation outer = watcher();
        if (outer != null) {
            outer.skipped = true;
        }
    }

    public boolean wasSkipped() {
        return skipped;
    }

    /** The call once it has returned, for an expression that uses {@code #result}. */
    public Invocation withResult(@Nullable Object result) {
        @Nullable Object[] values = Arrays.copyOf(args, args.length + 1);
        values[args.length] = result;
        return new Invocation(target, values);
    }

    /**
     * Proceeds later, on any thread. Advice further in expects to find Spring's invocation on its thread, and only {@link
     * ExposeInvocationInterceptor} can put one there. That also proceeds with it, and the exposed invocation would go on
     * from the outermost aspect. So it gets a stand-in that goes on from ours.
     */
    public Supplier<@Nullable Object> detached() {
        if (!(joinPoint instanceof MethodInvocationProceedingJoinPoint)) {
            return this::proceed;
        }
        MethodInvocation original = ExposeInvocationInterceptor.currentInvocation();
        MethodInvocation resumed = (MethodInvocation) java.lang.reflect.Proxy.newProxyInstance(
                ProxyMethodInvocation.class.getClassLoader(),
                new Class<?>[] {ProxyMethodInvocation.class},
                (proxy, method, values) ->
                        method.getName().equals("proceed") ? proceed() : method.invoke(original, values));
        return () -> {
            try {
                return ExposeInvocationInterceptor.INSTANCE.invoke(resumed);
            } catch (Throwable failure) {
                throw Futures.rethrow(
                        failure instanceof UndeclaredThrowableException ? requireNonNull(failure.getCause()) : failure);
            }
        };
    }

    /** One value for all the tries that advice further out, such as {@code @Retryable}, makes of this call. */
    @SuppressWarnings("unchecked")
    public <T> T sharedByRetries(String name, Supplier<T> create) {
        if (!(joinPoint instanceof MethodInvocationProceedingJoinPoint)
                || !(ExposeInvocationInterceptor.currentInvocation() instanceof ProxyMethodInvocation call)) {
            return create.get();
        }
        // Each try is a clone of Spring's invocation, and clones share their attributes.
        String attribute = "distlock." + name;
        T value = requireNonNullElseGet((T) call.getUserAttribute(attribute), create);
        call.setUserAttribute(attribute, value);
        return value;
    }

    /** Calls another method of the bean, not through its proxy, with the same arguments. */
    public @Nullable Object invoke(Method other) {
        try {
            return other.invoke(target, args);
        } catch (ReflectiveOperationException e) {
            throw Futures.rethrow(e instanceof InvocationTargetException thrown ? thrown.getTargetException() : e);
        }
    }

    /** Each aspect has an invocation of its own. This finds the one that watches the same call. */
    private @Nullable Invocation watcher() {
        Invocation outer = WATCHING.get();
        return outer != null && outer.target == target && outer.method().equals(method()) ? outer : null;
    }

    Method method() {
        return ((MethodSignature) requireNonNull(joinPoint).getSignature()).getMethod();
    }
}
