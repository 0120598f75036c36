package io.github.distlock.internal.method;

import io.github.distlock.internal.Attributes;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.aspectj.lang.Aspects;
import org.aspectj.lang.JoinPoint;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.reflect.MethodSignature;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** What the aspects share. They serve weaving alone, and are made by AspectJ, so their advice arrives afterwards. */
public abstract class MethodAspect {
    /** The calls under way. All the advice on one call gets the same join point. */
    private static final Map<JoinPoint, Attributes> CALLS = new ConcurrentHashMap<>();

    private volatile Function<Invocation, @Nullable Object> advice = call -> {
        throw new IllegalStateException(
                ClassUtils.getQualifiedMethodName(call.method()) + " was called before distlock had started");
    };

    /** True if the weaver has been at work on this aspect, and so applies it in place of proxies. */
    static boolean isWoven(Class<?> aspect) {
        return ClassUtils.hasMethod(aspect, "aspectOf");
    }

    static void useIfWoven(Class<? extends MethodAspect> aspect, Function<Invocation, @Nullable Object> advice) {
        if (isWoven(aspect)) {
            MethodAspect woven = Aspects.aspectOf(aspect);
            woven.advice = advice;
        }
    }

    protected final @Nullable Object intercept(ProceedingJoinPoint joinPoint) {
        return apply(joinPoint, advice);
    }

    protected static @Nullable Object apply(
            ProceedingJoinPoint joinPoint, Function<Invocation, @Nullable Object> step) {
        boolean outermost = !CALLS.containsKey(joinPoint);
        Attributes attributes = CALLS.computeIfAbsent(joinPoint, absent -> new Attributes());
        try {
            Method method = ((MethodSignature) joinPoint.getSignature()).getMethod();
            // Only a suspend function proceeds with other arguments, and start-up refuses to weave one.
            return step.apply(new Invocation(
                    method, joinPoint.getTarget(), joinPoint.getArgs(), args -> joinPoint.proceed(), () -> attributes));
        } finally {
            if (outermost) {
                CALLS.remove(joinPoint);
            }
        }
    }
}
