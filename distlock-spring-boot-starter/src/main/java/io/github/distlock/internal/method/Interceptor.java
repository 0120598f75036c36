package io.github.distlock.internal.method;

import io.github.distlock.internal.SetupException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.core.MethodClassKey;

/** Passes each call of an annotated method to the annotation's template, with a spec that is read once for the method. */
public final class Interceptor<A extends Annotation, S> {
    private final Class<A> annotation;
    private final MethodTemplate<A, S> template;
    private final ConfigurableBeanFactory beans;
    private final Map<MethodClassKey, S> specs = new ConcurrentHashMap<>();

    /** A woven aspect passes its calls here from now on. */
    public Interceptor(AnnotationType<A> annotation, MethodTemplate<A, S> template, ConfigurableBeanFactory beans) {
        this.annotation = annotation.type();
        this.template = template;
        this.beans = beans;
        annotation.useIfWoven(this::intercept);
    }

    public @Nullable Object intercept(Invocation call) {
        Object target = call.target();
        return intercept(target == null ? call.method().getDeclaringClass() : target.getClass(), call);
    }

    public @Nullable Object intercept(Class<?> beanClass, Invocation call) {
        return template.execute(spec(call.method(), beanClass), call);
    }

    /** Reads the method's annotation ahead of its first call, and throws {@link SetupException} if it cannot work. */
    public void prepare(Method method, Class<?> beanClass) {
        spec(method, beanClass);
    }

    Class<A> annotation() {
        return annotation;
    }

    private S spec(Method method, Class<?> beanClass) {
        MethodClassKey key = new MethodClassKey(method, beanClass);
        S spec = specs.get(key);
        if (spec == null) {
            // Not in computeIfAbsent: reading may create beans that call annotated methods.
            Class<?> owner = AnnotatedMethod.ownerOf(method, beanClass);
            spec = read(AopUtils.getMostSpecificMethod(method, owner), owner);
            specs.put(key, spec);
        }
        return spec;
    }

    private S read(Method method, Class<?> type) {
        try {
            return template.describe(
                    new AnnotatedMethod(method, type, beans), AnnotatedMethod.annotationOf(method, annotation));
        } catch (SetupException e) {
            throw AnnotatedMethod.named(annotation, method, type, e);
        }
    }
}
