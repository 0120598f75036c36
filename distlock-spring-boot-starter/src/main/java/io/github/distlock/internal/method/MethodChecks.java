package io.github.distlock.internal.method;

import io.github.distlock.internal.SetupException;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaScripts;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.mockito.Mockito;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.KotlinDetector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ClassUtils;

/** Refuses a method that has one of our annotations, if any call of it would miss the aspect. */
record MethodChecks(Class<? extends Annotation> annotation, boolean woven) {

    private static final boolean MOCKITO =
            ClassUtils.isPresent("org.mockito.Mockito", MethodChecks.class.getClassLoader());

    /** The bean of a {@link LuaScripts} interface runs its scripts itself. */
    boolean isForAspect(Class<?> type) {
        return annotation != AtomicLua.class || !isScripts(type);
    }

    void check(AnnotatedMethod annotated, Supplier<SelfCalls> selfCalls) {
        Method method = annotated.method();
        if (!AnnotatedElementUtils.isAnnotated(method, annotation)) {
            throw new SetupException(
                    "the annotation is only on an interface or an overridden method, where the aspect does not see it",
                    "Put it on the implementing method");
        }
        AnnotatedMethod.annotationOf(method, annotation); // Refuses a use that is nested too deeply, or given twice.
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
        if (!isScripts(annotated.beanClass())) {
            selfCalls.get().of(method, annotation).forEach(call -> checkSelfCall(annotated, call));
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

    void checkProxy(Method method, Object bean) {
        if (!woven && !isAdvised(bean, !method.isAnnotationPresent(annotation)) && !isMock(bean)) {
            throw new SetupException(
                    "the bean has no proxy that applies the annotation",
                    "Keep spring.aop.auto on in the bean's own context, which needs distlock in it or in a parent, and do not inject the bean into a BeanPostProcessor, which creates it too early");
        }
    }

    private void checkSelfCall(AnnotatedMethod callee, SelfCalls.Call call) {
        Method caller = call.caller();
        if (caller == null || !new CallersCover(callee.sibling(caller), callee, call.site()).isComplete(annotation)) {
            throw new SetupException(
                    call.place() + " calls it through 'this', which bypasses the proxy",
                    annotation == AtomicLua.class
                            ? "Move the method to a @LuaScripts interface or another bean"
                            : "Move the method to another bean, or call it through the bean's own injected proxy. Where the caller is protected already, have both call a method with no annotation");
        }
    }

    /** Its default methods' calls go through its proxy. */
    private static boolean isScripts(Class<?> type) {
        return type.isInterface() && type.isAnnotationPresent(LuaScripts.class);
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

    private boolean isAdvised(@Nullable Object bean, boolean composed) {
        return bean instanceof Advised proxy
                && (Arrays.stream(proxy.getAdvisors())
                                .anyMatch(advisor -> (advisor instanceof ComposedAdvisor) == composed
                                        && MethodAspect.applies(advisor, annotation))
                        || isAdvised(AopProxyUtils.getSingletonTarget(bean), composed));
    }

    /** A test's mock has its class's annotations but no proxy, and needs none. */
    private static boolean isMock(Object bean) {
        return MOCKITO && Mockito.mockingDetails(bean).isMock();
    }
}
