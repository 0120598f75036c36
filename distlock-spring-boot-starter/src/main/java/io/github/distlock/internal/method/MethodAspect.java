package io.github.distlock.internal.method;

import io.github.distlock.internal.Attributes;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.aspectj.lang.JoinPoint;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.aspectj.lang.reflect.MethodSignature;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** What the aspects share. They serve weaving alone, and are made by AspectJ, so their advice arrives afterwards. */
@Aspect
public abstract class MethodAspect {
    /** The calls under way. All the advice on one call gets the same join point. */
    private static final Map<JoinPoint, Attributes> CALLS = new ConcurrentHashMap<>();

    private volatile Function<Invocation, @Nullable Object> advice = call -> {
        throw new IllegalStateException(
                ClassUtils.getQualifiedMethodName(call.method()) + " was called before distlock had started");
    };

    /** The aspect's instance, if the weaver applies it. A weaver also rewrites aspects that no {@code aop.xml} names, so this tries one out. */
    static Optional<MethodAspect> woven(Class<? extends MethodAspect> aspect) {
        List<MethodAspect> applied = new ArrayList<>();
        probe(applied);
        return applied.stream().filter(aspect::isInstance).findAny();
    }

    static void probe(List<MethodAspect> applied) {}

    @Before("execution(* io.github.distlock.internal.method.MethodAspect.probe(..)) && args(applied)")
    public void report(List<MethodAspect> applied) {
        applied.add(this);
    }

    final void use(Function<Invocation, @Nullable Object> advice) {
        this.advice = advice;
    }

    protected final @Nullable Object intercept(ProceedingJoinPoint joinPoint) {
        return apply(joinPoint, advice);
    }

    public static @Nullable Object apply(ProceedingJoinPoint joinPoint, Function<Invocation, @Nullable Object> step) {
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
