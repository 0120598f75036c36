package io.github.distlock.internal.method;

import io.github.distlock.DistlockException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import org.aspectj.lang.Aspects;
import org.aspectj.lang.ProceedingJoinPoint;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.aspectj.AbstractAspectJAdvice;
import org.springframework.util.ClassUtils;

/** What the aspects share. An aspect that AspectJ weaves is made by AspectJ, so its interceptor arrives afterwards. */
public abstract class MethodAspect<A extends Annotation> {

    private volatile @Nullable Interceptor<A, ?> interceptor;
    private volatile boolean started;

    /** True if the weaver has been at work on this aspect, and so applies it in place of proxies. */
    public static boolean isWoven(Class<?> aspect) {
        return ClassUtils.hasMethod(aspect, "aspectOf");
    }

    /** Whether the advisor is that of the annotation's aspect. */
    public static boolean applies(Advisor advisor, Class<? extends Annotation> annotation) {
        return advisor.getAdvice() instanceof AbstractAspectJAdvice advice
                && MethodAspect.class.isAssignableFrom(
                        advice.getAspectJAdviceMethod().getDeclaringClass())
                && String.valueOf(advice.getPointcut().getExpression()).contains(annotation.getName());
    }

    /** What a call that cannot do without Redis ends in when distlock is off. */
    public static DistlockException disabled(String call) {
        return new DistlockException(call + " needs Redis, but distlock.enabled is false");
    }

    /** Gives the aspect its interceptor, or null when distlock is off. */
    public final void use(@Nullable Interceptor<A, ?> interceptor) {
        this.interceptor = interceptor;
        this.started = true;
    }

    /** As {@link #use} if the aspect is woven, and so is no bean. */
    public static <A extends Annotation> void useIfWoven(
            Class<? extends MethodAspect<A>> aspect, @Nullable Interceptor<A, ?> interceptor) {
        if (isWoven(aspect)) {
            Aspects.aspectOf(aspect).use(interceptor);
        }
    }

    /** As {@link #intercept}, for an annotation whose methods simply run when distlock is off. */
    protected final @Nullable Object interceptIfEnabled(ProceedingJoinPoint joinPoint) {
        return started && interceptor == null ? new Invocation(joinPoint).proceed() : intercept(joinPoint);
    }

    protected final @Nullable Object intercept(ProceedingJoinPoint joinPoint) {
        Interceptor<A, ?> known = interceptor;
        if (known == null) {
            String call = joinPoint.getSignature().toShortString();
            throw started
                    ? disabled(call)
                    : new IllegalStateException(call + " was called before distlock had started");
        }
        Invocation call = new Invocation(joinPoint);
        Method method = call.method();
        Object target = joinPoint.getTarget();
        return known.intercept(method, target == null ? method.getDeclaringClass() : target.getClass(), call);
    }
}
