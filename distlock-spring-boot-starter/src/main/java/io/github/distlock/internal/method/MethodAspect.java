package io.github.distlock.internal.method;

import java.lang.reflect.Method;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.reflect.MethodSignature;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;

/** What the aspects share. An aspect that AspectJ weaves is made by AspectJ, so its specs arrive afterwards. */
public abstract class MethodAspect<S> implements Ordered {

    /** After Spring Security's interceptors, whose orders are in the hundreds, and before the transaction's. */
    protected static final int LOCK_ORDER = 100_000;

    private volatile @Nullable Specs<?, S> specs;

    /** True if the weaver has been at work on this aspect, and so applies it in place of proxies. */
    public static boolean isWoven(Class<?> aspect) {
        return ClassUtils.hasMethod(aspect, "aspectOf");
    }

    public final void use(Specs<?, S> specs) {
        this.specs = specs;
    }

    protected final S spec(ProceedingJoinPoint joinPoint) {
        Specs<?, S> known = specs;
        if (known == null) {
            throw new IllegalStateException(joinPoint.getSignature().toShortString()
                    + " was called, but distlock is disabled or has not started yet");
        }
        Method method = ((MethodSignature) joinPoint.getSignature()).getMethod();
        Object target = joinPoint.getTarget();
        return known.of(method, target == null ? method.getDeclaringClass() : target.getClass());
    }
}
