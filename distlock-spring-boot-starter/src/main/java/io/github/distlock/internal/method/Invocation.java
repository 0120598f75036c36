package io.github.distlock.internal.method;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.github.distlock.internal.Futures;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.aspectj.lang.ProceedingJoinPoint;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.aspectj.MethodInvocationProceedingJoinPoint;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/** One call of an annotated method. What the method throws passes through unchanged, checked or not. */
public final class Invocation {

    private final @Nullable ProceedingJoinPoint joinPoint;
    private final @Nullable Object target;
    private final @Nullable Object[] args;

    public Invocation(ProceedingJoinPoint joinPoint) {
        this.joinPoint = joinPoint;
        this.target = joinPoint.getTarget();
        this.args = joinPoint.getArgs();
    }

    /** A call of a method that has no body. */
    public Invocation(Object target, @Nullable Object[] args) {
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
}
