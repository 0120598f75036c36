package io.github.distlock.internal.method;

import io.github.distlock.internal.SetupException;
import io.github.distlock.lua.LuaScripts;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.mockito.Mockito;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.KotlinDetector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ClassUtils;

/** Refuses an annotated method whose calls the aspect would all miss, and warns of one where it misses some. */
final class ProxyChecks {

    private static final Log log = LogFactory.getLog(ProxyChecks.class);
    private static final boolean MOCKITO =
            ClassUtils.isPresent("org.mockito.Mockito", ProxyChecks.class.getClassLoader());

    private final Class<? extends Annotation> annotation;
    private final boolean woven;
    private final boolean needsNoBody;

    ProxyChecks(Class<? extends Annotation> annotation, boolean woven, boolean needsNoBody) {
        this.annotation = annotation;
        this.woven = woven;
        this.needsNoBody = needsNoBody;
    }

    /** @param bean null if it has not been made yet */
    void check(Method method, Class<?> type, @Nullable Object bean, @Nullable AbstractBeanDefinition definition) {
        // Such a bean runs its scripts itself, and sends its default methods' calls through its proxy.
        boolean scripts = type.isInterface() && type.isAnnotationPresent(LuaScripts.class);
        if (scripts && needsNoBody) {
            return;
        }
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
        checkOverridable(method, type);
        if (bean != null && !isAdvised(bean, !method.isAnnotationPresent(annotation)) && !isMock(bean)) {
            throw new SetupException(
                    "the bean has no proxy that applies the annotation",
                    "Keep spring.aop.auto on in the bean's own context, which needs distlock in it or in a parent, and do not inject the bean into a BeanPostProcessor, which creates it too early");
        }
        Callbacks.kindOf(method, type, definition)
                .ifPresent(kind -> warn(
                        method,
                        type,
                        "Spring calls " + kind + " on the bean itself, which bypasses the proxy",
                        "Move the work to an annotated method of another bean, and call that"));
        if (!scripts) {
            SelfCalls.callersOf(method, type).forEach(caller -> checkSelfCall(method, type, caller));
        }
    }

    void warn(Method method, Class<?> type, String problem, String fix) {
        log.warn(AnnotatedMethod.describe(annotation, method, type) + ": " + problem
                + ", so the annotation does not apply there. " + fix + ".");
    }

    private void checkSelfCall(Method method, Class<?> type, SelfCalls.Caller caller) {
        String problem = caller.name() + " calls it through 'this', which bypasses the proxy";
        if (needsNoBody && caller.plain()) {
            throw new SetupException(problem, "Move the method to a @LuaScripts interface or another bean");
        }
        warn(method, type, problem, "Move the method to another bean");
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
