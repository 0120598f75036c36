package io.github.distlock.internal.lock;

import io.github.distlock.AspectOrder;
import io.github.distlock.internal.method.AnnotationType;
import io.github.distlock.internal.method.ReturnKind;
import io.github.distlock.internal.method.SelfCall;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockType;

/** {@link DistributedLock}: inside Spring Security and {@code @Async}, outside {@code @Transactional}. */
public final class LockAnnotation extends AnnotationType<DistributedLock> {
    public LockAnnotation() {
        super(DistributedLock.class, LockAspect.class, AspectOrder.LOCK);
    }

    @Override
    protected boolean covers(DistributedLock held, DistributedLock wanted, SelfCall call) {

        ReturnKind returned = call.callee().returnKind();
        return (isAlone(held) || (held.type() == wanted.type() && held.permits().equals(wanted.permits())))
                && held.store().equals(wanted.store())
                && (held.fenced() || !wanted.fenced() || !isAlone(wanted))
                && (wanted.minHoldTime().isBlank() || held.minHoldTime().equals(wanted.minHoldTime()))
                && (returned == ReturnKind.VALUE || returned == call.caller().returnKind())
                && call.includes(held.key(), wanted.key())
                && (held.condition().isBlank() || call.includes(held.condition(), wanted.condition()));
    }

    private static boolean isAlone(DistributedLock lock) {
        return lock.type() != LockType.READ && lock.permits().equals("1");
    }
}
