package io.github.distlock.internal.method;

import static java.util.Objects.requireNonNull;

import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaScripts;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.springframework.aop.SpringProxy;
import org.springframework.aop.aspectj.AspectJAroundAdvice;
import org.springframework.aop.aspectj.AspectJExpressionPointcut;
import org.springframework.aop.aspectj.annotation.BeanFactoryAspectInstanceFactory;
import org.springframework.aop.aspectj.annotation.LazySingletonAspectInstanceFactoryDecorator;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.OrderUtils;
import org.springframework.util.ClassUtils;

/** Has Spring's proxies apply one advice of an aspect to the methods that have its annotation inside a composed one. */
public final class ComposedAdvisor extends StaticMethodMatcherPointcutAdvisor implements BeanFactoryAware {

    private static final long serialVersionUID = 1L;

    private final Class<? extends Annotation> annotation;
    private final Class<?> aspect;
    private final String advice;

    /** @param advice the name of the aspect's method */
    public ComposedAdvisor(Class<? extends Annotation> annotation, Class<?> aspect, String advice) {
        this.annotation = annotation;
        this.aspect = aspect;
        this.advice = advice;
        setOrder(OrderUtils.getOrder(aspect, Ordered.LOWEST_PRECEDENCE));
        boolean woven = MethodAspect.isWoven(aspect);
        // A second proxy creator, such as Shiro's, sees the first one's proxies, and must not apply the advice again.
        setClassFilter(type -> !woven && (Proxy.isProxyClass(type) || !SpringProxy.class.isAssignableFrom(type)));
    }

    /** The aspect's bean is looked up at the first call, since advisors are made before all other beans. */
    @Override
    public void setBeanFactory(BeanFactory beans) {
        Method method = ClassUtils.getMethod(aspect, advice, ProceedingJoinPoint.class);
        AspectJExpressionPointcut neverMatched = new AspectJExpressionPointcut();
        neverMatched.setExpression(
                requireNonNull(method.getAnnotation(Around.class)).value());
        setAdvice(new AspectJAroundAdvice(
                method,
                neverMatched,
                new LazySingletonAspectInstanceFactoryDecorator(
                        new BeanFactoryAspectInstanceFactory(beans, "distlock" + aspect.getSimpleName(), aspect))));
    }

    /** The bean of a {@link LuaScripts} interface runs its scripts itself. */
    @Override
    public boolean matches(Method method, Class<?> beanClass) {
        Method own = AopUtils.getMostSpecificMethod(method, AnnotatedMethod.ownerOf(method, beanClass));
        return !own.isAnnotationPresent(annotation)
                && AnnotatedElementUtils.isAnnotated(own, annotation)
                && !(annotation == AtomicLua.class && own.getDeclaringClass().isAnnotationPresent(LuaScripts.class));
    }
}
