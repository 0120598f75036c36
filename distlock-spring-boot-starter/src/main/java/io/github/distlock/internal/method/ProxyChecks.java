package io.github.distlock.internal.method;

import io.github.distlock.internal.SetupException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.aspectj.AspectJExpressionPointcut;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Refuses an annotated method whose calls the aspect would miss. */
final class ProxyChecks {

    private static final Log log = LogFactory.getLog(ProxyChecks.class);
    private static final String MOCKITO = "org.mockito.internal.util.MockUtil";

    private final Class<? extends Annotation> annotation;
    private final boolean woven;
    private final boolean needsNoBody;

    ProxyChecks(Class<? extends Annotation> annotation, boolean woven, boolean needsNoBody) {
        this.annotation = annotation;
        this.woven = woven;
        this.needsNoBody = needsNoBody;
    }

    /** @param bean null if it has not been made yet */
    void check(Method method, Class<?> type, @Nullable Object bean) {
        if (!method.isAnnotationPresent(annotation)) {
            throw new SetupException(
                    "the annotation is only on an interface or an overridden method, where the aspect does not see it",
                    "Put it on the implementing method");
        }
        if (woven) {
            if (Arrays.stream(method.getDeclaringClass().getDeclaredFields())
                    .noneMatch(field -> field.getName().startsWith("ajc$"))) {
                throw new SetupException(
                        "AspectJ weaves the aspect, but has not woven this class", "Include the class in the weaving");
            }
            return;
        }
        checkOverridable(method, type);
        if (bean != null && !isAdvised(bean) && !isMock(bean)) {
            throw new SetupException(
                    "the bean has no proxy that applies the annotation",
                    "Keep spring.aop.auto on, and do not inject this bean into a BeanPostProcessor, which creates it too early");
        }
        for (String caller : SelfCalls.callersOf(method, type)) {
            String problem = caller + " calls it through 'this', which bypasses the proxy";
            if (needsNoBody) {
                throw new SetupException(problem, "Move the method to a @LuaScripts interface or another bean");
            }
            log.warn("@" + annotation.getSimpleName() + " on " + type.getName() + "." + method.getName() + ": "
                    + problem + ", so the annotation does not apply to that call. Move the method to another bean.");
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
                && (Arrays.stream(proxy.getAdvisors()).anyMatch(this::isOurs)
                        || isAdvised(AopProxyUtils.getSingletonTarget(bean)));
    }

    private boolean isOurs(Advisor advisor) {
        return advisor instanceof PointcutAdvisor advice
                && advice.getPointcut() instanceof AspectJExpressionPointcut pointcut
                && String.valueOf(pointcut.getExpression()).contains("execution(@" + annotation.getName());
    }

    /** A test's mock has its class's annotations but no proxy, and needs none. */
    private static boolean isMock(Object bean) {
        return ClassUtils.isPresent(MOCKITO, null)
                && Boolean.TRUE.equals(ReflectionUtils.invokeMethod(
                        ClassUtils.getMethod(ClassUtils.resolveClassName(MOCKITO, null), "isMock", Object.class),
                        null,
                        bean));
    }
}
