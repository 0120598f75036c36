package io.github.distlock.internal.method;

import io.github.distlock.DistlockException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;

/** What a feature tells the shared code about its annotation. */
public abstract class AnnotationType<A extends Annotation> {
    private final Class<A> type;
    private final Class<? extends MethodAspect> aspect;
    private final int order;

    /** @param aspect applies the annotation where AspectJ weaves */
    protected AnnotationType(Class<A> type, Class<? extends MethodAspect> aspect, int order) {
        this.type = type;
        this.aspect = aspect;
        this.order = order;
    }

    /** What a call that cannot do without Redis ends in when distlock is off. */
    public static DistlockException disabled(String call) {
        return new DistlockException(call + " needs Redis, but distlock.enabled is false");
    }

    /** Carries a call out, where there is no interceptor because distlock is off. */
    public @Nullable Object whenDisabled(Invocation call) {
        return call.proceed();
    }

    /** Whether the method has it, by itself or inside a composed annotation. */
    public final boolean isOn(Method method) {
        return AnnotatedElementUtils.isAnnotated(method, type);
    }

    /** Whether the feature makes the beans of this interface itself, and so needs no advice on them. */
    protected boolean generates(Class<?> owner) {
        return false;
    }

    /** Whether a call through {@code this} is harmless, because the caller's own annotation does all that the callee's would. */
    protected boolean covers(A callers, A callees, SelfCall call) {
        return false;
    }

    protected String selfCallFix() {
        return "Move the method to another bean, or call it through the bean's own injected proxy. Where the caller is protected already, have both call a method with no annotation";
    }

    /** If the annotation is woven, its aspect passes the calls there from now on. */
    public final void useIfWoven(Function<Invocation, @Nullable Object> advice) {
        MethodAspect.woven(aspect).ifPresent(woven -> woven.use(advice));
    }

    public final boolean isWoven() {
        return MethodAspect.woven(aspect).isPresent();
    }

    final Class<A> type() {
        return type;
    }

    final int order() {
        return order;
    }
}
