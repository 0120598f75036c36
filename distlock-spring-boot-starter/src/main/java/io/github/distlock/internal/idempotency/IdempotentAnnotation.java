package io.github.distlock.internal.idempotency;

import io.github.distlock.AspectOrder;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.method.AnnotationType;
import io.github.distlock.internal.method.SelfCall;

/** {@link Idempotent}. It is outside the lock, so that a repeat gets its result without waiting for that. */
public final class IdempotentAnnotation extends AnnotationType<Idempotent> {
    public IdempotentAnnotation() {
        super(Idempotent.class, IdempotentAspect.class, AspectOrder.IDEMPOTENT);
    }

    @Override
    protected boolean covers(Idempotent held, Idempotent wanted, SelfCall call) {
        return held.name().equals(wanted.name())
                && held.store().equals(wanted.store())
                && call.includes(held.key(), wanted.key())
                && (held.condition().isBlank() || call.includes(held.condition(), wanted.condition()));
    }
}
