package io.github.distlock.internal.idempotency;

import io.github.distlock.internal.method.Invocation;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** What a store does right around the method's body, inside all other advice and so inside its transaction. */
public interface BodyAdvice {
    BodyAdvice NONE = Supplier::get;

    /** False where a weaver applies the annotation, and has not read the jar's own {@code aop.xml}. */
    static boolean isApplied() {
        return !new IdempotentAnnotation().isWoven() || ClassUtils.isPresent(RecordAspect.WOVEN, null);
    }

    /** The inner advice: it applies what the outer one has left on the invocation. */
    static @Nullable Object applyTo(Invocation call) {
        return call.attributes().get(BodyAdvice.class, () -> NONE).around(call::proceed);
    }

    @Nullable
    Object around(Supplier<@Nullable Object> body);
}
