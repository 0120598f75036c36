package io.github.distlock.internal.method;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.SetupException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.aspectj.lang.Aspects;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanNameAware;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodClassKey;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Reads each use of one annotation into its spec, once. At start-up it does so for every bean, and checks each. */
public final class Specs<A extends Annotation, S> implements SmartInitializingSingleton, BeanNameAware {

    private final Class<A> annotation;
    private final BiFunction<AnnotatedMethod, A, S> reader;
    private final ConfigurableListableBeanFactory beans;
    private final ProxyChecks checks;
    private final Map<MethodClassKey, S> specs = new ConcurrentHashMap<>();
    private String ownName = "";

    /** @param needsNoBody whether the annotation replaces the body, so that a call past the proxy cannot work */
    public Specs(
            Class<A> annotation,
            Class<? extends MethodAspect<S>> aspect,
            boolean needsNoBody,
            ConfigurableListableBeanFactory beans,
            BiFunction<AnnotatedMethod, A, S> reader) {
        this.annotation = annotation;
        this.reader = reader;
        this.beans = beans;
        this.checks = new ProxyChecks(annotation, MethodAspect.isWoven(aspect), needsNoBody);
        if (MethodAspect.isWoven(aspect)) {
            Aspects.aspectOf(aspect).use(this);
        }
    }

    public S of(Method method, Class<?> beanClass) {
        MethodClassKey key = new MethodClassKey(method, beanClass);
        S spec = specs.get(key);
        if (spec == null) {
            // Not in computeIfAbsent: reading may create beans that call annotated methods.
            spec = read(AopUtils.getMostSpecificMethod(method, beanClass), ClassUtils.getUserClass(beanClass));
            specs.put(key, spec);
        }
        return spec;
    }

    @Override
    public void setBeanName(String name) {
        ownName = name;
    }

    @Override
    public void afterSingletonsInstantiated() {
        for (String name : beans.getBeanDefinitionNames()) {
            Object bean = beans.getSingleton(name);
            Class<?> type = bean != null
                    ? AopProxyUtils.ultimateTargetClass(bean)
                    : beans.getBeanDefinition(name).isAbstract() ? null : beans.getType(name, false);
            if (type != null && !type.isInterface() && AnnotationUtils.isCandidateClass(type, annotation)) {
                check(name, bean, ClassUtils.getUserClass(type));
            }
        }
    }

    private void check(String name, @Nullable Object bean, Class<?> type) {
        Set<Method> methods = MethodIntrospector.selectMethods(
                type, (ReflectionUtils.MethodFilter) method -> AnnotatedElementUtils.hasAnnotation(method, annotation));
        for (Method method : methods) {
            try {
                checks.check(method, type, bean);
            } catch (SetupException e) {
                throw named(method, type, e);
            }
            of(method, type);
            // So the bean, and those that use it, are destroyed while the client is still open.
            beans.registerDependentBean(ownName, name);
        }
    }

    private S read(Method method, Class<?> type) {
        try {
            if (KotlinDetector.isSuspendingFunction(method)) {
                throw new SetupException("suspend functions are not supported", "Return a Mono or a CompletableFuture");
            }
            return reader.apply(
                    new AnnotatedMethod(method, type, beans), requireNonNull(method.getAnnotation(annotation)));
        } catch (SetupException e) {
            throw named(method, type, e);
        }
    }

    private SetupException named(Method method, Class<?> type, SetupException e) {
        return new SetupException(
                "@" + annotation.getSimpleName() + " on " + type.getName() + "." + method.getName() + ": "
                        + e.problem(),
                e.fix(),
                e.getCause());
    }
}
