package io.github.distlock.internal.lock;

import io.github.distlock.AspectOrder;
import io.github.distlock.internal.method.MethodAspect;
import io.github.distlock.internal.method.Pointcuts;
import io.github.distlock.lock.DistributedLock;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.Order;

/** Applies {@link DistributedLock}: inside Spring Security and {@code @Async}, outside {@code @Transactional}. */
@Aspect
@Order(AspectOrder.LOCK)
public class LockAspect extends MethodAspect<DistributedLock> {

    @Around("execution(@io.github.distlock.lock.DistributedLock * *(..))")
    public @Nullable Object lock(ProceedingJoinPoint joinPoint) {
        return interceptIfEnabled(joinPoint);
    }

    @Around(Pointcuts.COMPOSED_LOCK)
    public @Nullable Object lockComposed(ProceedingJoinPoint joinPoint) {
        return interceptIfEnabled(joinPoint);
    }
}
