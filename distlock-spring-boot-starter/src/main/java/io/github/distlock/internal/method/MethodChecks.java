package io.github.distlock.internal.method;

import io.github.distlock.internal.SetupException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.KotlinDetector;
import org.springframework.core.annotation.AnnotatedElementUtils;

/**
 * Refuses a method that has one of our annotations, if any call of it would miss the advice.
 *
 * @param generated tells the interfaces whose beans a feature makes. The calls of their default methods go through the proxy
 */
record MethodChecks<A extends Annotation>(AnnotationType<A> type, boolean woven, Predicate<Class<?>> generated) {
    Class<A> annotation() {
        return type.type();
    }

    void check(AnnotatedMethod annotated, Supplier<SelfCalls> selfCalls) {
        Method method = annotated.method();
        if (!type.isOn(method)) {
            throw new SetupException(
                    "the annotation is only on an interface or an overridden method, where it has no effect",
                    "Put it on the implementing method");
        }
        AnnotatedMethod.annotationOf(method, annotation()); // Refuses a use that is nested too deeply, or given twice.
        if (woven) {
            if (KotlinDetector.isSuspendingFunction(method)) {
                throw new SetupException(
                        "woven advice cannot follow a suspend function",
                        "Return a Mono, or use Spring's proxies in place of weaving");
            }
            if (Modifier.isAbstract(method.getModifiers())) {
                throw new SetupException(
                        "AspectJ cannot weave a method that has no body", "Annotate the bean method that calls it");
            }
            if (Arrays.stream(method.getDeclaringClass().getDeclaredFields())
                    .noneMatch(field -> field.getName().startsWith("ajc$"))) {
                throw new SetupException(
                        "AspectJ weaves the aspect, but has not woven this class", "Include the class in the weaving");
            }
            return;
        }
        checkOverridable(method, annotated.beanClass());
        if (!generated.test(annotated.beanClass())) {
            selfCalls.get().of(method, annotation()).forEach(call -> checkSelfCall(annotated, call));
            selfCalls.get().handOverOf(method).ifPresent(place -> {
                throw new SetupException(
                        place + ", and calls from there bypass the proxy",
                        "Hand over the bean's own injected proxy, or have the other class inject a List or a Map of such beans");
            });
        }
    }

    void checkCallback(Method method, Class<?> type, @Nullable AbstractBeanDefinition definition) {
        Callbacks.kindOf(method, type, definition).filter(kind -> !woven).ifPresent(kind -> {
            throw new SetupException(
                    "Spring calls " + kind + " on the bean itself, which bypasses the proxy",
                    "Move the work to an annotated method of another bean and call that, or use the template");
        });
    }

    void checkProxy(Object bean) {
        if (!woven && !isAdvised(bean)) {
            throw new SetupException(
                    "the bean has no proxy that applies the annotation",
                    "Keep spring.aop.auto on in the bean's own context, which needs distlock in it or in a parent, and do not inject the bean into a BeanPostProcessor, which creates it too early");
        }
    }

    private void checkSelfCall(AnnotatedMethod callee, SelfCalls.Call call) {
        Method caller = call.caller();
        A callers = caller == null ? null : AnnotatedElementUtils.getMergedAnnotation(caller, annotation());
        if (caller == null
                || callers == null
                || !type.covers(
                        callers,
                        AnnotatedMethod.annotationOf(callee.method(), annotation()),
                        new SelfCall(callee.sibling(caller), callee, call.site()))) {
            throw new SetupException(
                    call.place() + " calls it through 'this', which bypasses the proxy", type.selfCallFix());
        }
    }

    private static void checkOverridable(Method method, Class<?> type) {
        int modifiers = method.getModifiers();
        int blocking = modifiers & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
        if (blocking != 0) {
            throw new SetupException(
                    "a proxy cannot intercept a " + Modifier.toString(blocking) + " method",
                    "Make it a public instance method that is not final");
        }
        if (!Modifier.isPublic(modifiers)
                && !Modifier.isProtected(modifiers)
                && !method.getDeclaringClass().getPackageName().equals(type.getPackageName())) {
            throw new SetupException(
                    "a proxy cannot intercept a package-private method from another package", "Make it public");
        }
    }

    private boolean isAdvised(@Nullable Object bean) {
        return bean instanceof Advised proxy
                && (Arrays.stream(proxy.getAdvisors())
                                .anyMatch(advisor -> advisor instanceof AnnotationAdvisor ours && ours.applies(type))
                        || isAdvised(AopProxyUtils.getSingletonTarget(bean)));
    }
}
