package io.github.distlock.internal.idempotency;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.method.MethodAspect;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.jspecify.annotations.Nullable;

/** Weaves the {@link BodyAdvice} of {@link Idempotent}. The jar's own {@code aop.xml} makes it concrete, and puts it inside other aspects. */
@Aspect
public abstract class RecordAspect {
    static final String WOVEN = "io.github.distlock.internal.idempotency.WovenRecordAspect";
    private static final String A = "io.github.distlock.idempotency.Idempotent";

    @Around("execution(@(" + A + " || @(" + A + " || @(" + A + " || @" + A + " *) *) *) * *(..))")
    public @Nullable Object advise(ProceedingJoinPoint joinPoint) {
        return MethodAspect.apply(joinPoint, BodyAdvice::applyTo);
    }
}
