package io.github.distlock.internal.lock;

import io.github.distlock.internal.method.MethodAspect;
import io.github.distlock.lock.DistributedLock;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.jspecify.annotations.Nullable;

/** Weaves {@link DistributedLock}. Applications name it in their {@code aop.xml}. */
@Aspect
public class LockAspect extends MethodAspect {
    private static final String A = "io.github.distlock.lock.DistributedLock";

    @Around("execution(@(" + A + " || @(" + A + " || @(" + A + " || @" + A + " *) *) *) * *(..))")
    public @Nullable Object advise(ProceedingJoinPoint joinPoint) {
        return intercept(joinPoint);
    }
}
