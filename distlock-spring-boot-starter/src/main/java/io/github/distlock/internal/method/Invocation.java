package io.github.distlock.internal.method;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.github.distlock.internal.Futures;
import java.lang.reflect.Method;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.reflect.MethodSignature;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.aspectj.MethodInvocationProceedingJoinPoint;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.support.AopUtils;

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
        return proceedWith(args);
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
     * Proceeds later, on any thread, with the arguments that it is given then. Advice further in expects to find Spring's
     * invocation on its thread, and only {@link ExposeInvocationInterceptor} can put one there. That also proceeds with it, and
     * the exposed invocation would go on from the outermost aspect. So it gets a stand-in that goes on from ours.
     */
    public Function<@Nullable Object[], @Nullable Object> detachedWithArguments() {
        if (!(joinPoint instanceof MethodInvocationProceedingJoinPoint)) {
            return this::proceedWith;
        }
        MethodInvocation original = ExposeInvocationInterceptor.currentInvocation();
        return arguments -> {
            MethodInvocation resumed = (MethodInvocation) java.lang.reflect.Proxy.newProxyInstance(
                    ProxyMethodInvocation.class.getClassLoader(),
                    new Class<?>[] {ProxyMethodInvocation.class},
                    (proxy, method, values) -> method.getName().equals("proceed")
                            ? proceedWith(arguments)
                            : method.invoke(original, values));
            try {
                return ExposeInvocationInterceptor.INSTANCE.invoke(resumed);
            } catch (Throwable failure) {
                throw Futures.rethrow(
                        failure instanceof UndeclaredThrowableException ? requireNonNull(failure.getCause()) : failure);
            }
        };
    }

    /** As {@link #detachedWithArguments}, with the call's own. */
    public Supplier<@Nullable Object> detached() {
        Function<@Nullable Object[], @Nullable Object> proceed = detachedWithArguments();
        return () -> proceed.apply(args);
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

    /** Calls another method of the bean, not through its proxy, with the same arguments. A suspend function gives a publisher. */
    public @Nullable Object invoke(Method other) {
        try {
            return AopUtils.invokeJoinpointUsingReflection(target, other, args);
        } catch (Throwable failure) {
            throw Futures.rethrow(failure);
        }
    }

    private @Nullable Object proceedWith(@Nullable Object[] arguments) {
        try {
            ProceedingJoinPoint point = requireNonNull(joinPoint);
            return arguments == args ? point.proceed() : point.proceed(arguments);
        } catch (Throwable failure) {
            throw Futures.rethrow(failure);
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
