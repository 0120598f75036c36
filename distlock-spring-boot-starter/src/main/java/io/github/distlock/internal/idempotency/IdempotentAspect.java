package io.github.distlock.internal.idempotency;

import io.github.distlock.AspectOrder;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.method.MethodAspect;
import io.github.distlock.internal.method.Pointcuts;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.Order;

/** Applies {@link Idempotent}. It is outside the lock, so that a repeat gets its result without waiting for that. */
@Aspect
@Order(AspectOrder.IDEMPOTENT)
public class IdempotentAspect extends MethodAspect<Idempotent> {
    @Around("execution(@io.github.distlock.idempotency.Idempotent * *(..))")
    public @Nullable Object runOnce(ProceedingJoinPoint joinPoint) {
        return interceptIfEnabled(joinPoint);
    }

    @Around(Pointcuts.COMPOSED_IDEMPOTENT)
    public @Nullable Object runOnceComposed(ProceedingJoinPoint joinPoint) {
        return interceptIfEnabled(joinPoint);
    }
}
