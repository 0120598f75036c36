package io.github.distlock.internal.method;

import io.github.distlock.internal.ContextWatcher;
import io.github.distlock.internal.SetupException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the uses of one annotation among the beans of one context, and checks each class once. */
final class BeanChecks {

    private final Class<? extends Annotation> annotation;
    private final ProxyChecks checks;
    private final ConfigurableListableBeanFactory beans;
    private final Set<Class<?>> checked = ConcurrentHashMap.newKeySet();

    /** Told of each method that has passed. */
    interface Found {
        void accept(String bean, Method method, Class<?> type);
    }

    BeanChecks(Class<? extends Annotation> annotation, ProxyChecks checks, ConfigurableListableBeanFactory beans) {
        this.annotation = annotation;
        this.checks = checks;
        this.beans = beans;
    }

    /** Stops start-up for a method that cannot work, in a bean whose class its definition or its instance shows. */
    void refuseAtStartUp(Found found) {
        for (String name : beans.getBeanDefinitionNames()) {
            Object bean = beans.getSingleton(name);
            Class<?> known = bean != null
                    ? AopProxyUtils.ultimateTargetClass(bean)
                    : beans.getBeanDefinition(name).isAbstract() ? null : beans.getType(name, false);
            if (known == null || known.isInterface()) {
                continue;
            }
            Class<?> type = ClassUtils.getUserClass(known);
            checked.add(type);
            if (AnnotatedElementUtils.hasAnnotation(type, annotation)) {
                throw new SetupException(
                        type.getName() + " has a composed annotation with @" + annotation.getSimpleName()
                                + ", which does not apply to a whole class",
                        "Put it on the methods");
            }
            for (Method method : annotatedMethods(type, annotation)) {
                Class<?> owner = AnnotatedMethod.ownerOf(method, type);
                try {
                    checks.check(method, owner, bean, definition(name));
                } catch (SetupException e) {
                    throw AnnotatedMethod.named(annotation, method, owner, e);
                }
                found.accept(name, method, owner);
            }
        }
    }

    /**
     * Warns of such a method in the other beans, whenever they are made: what a factory bean makes, what is declared by
     * an interface and made late, and all beans of a related context.
     *
     * @param users told the name of each bean that has the annotation
     */
    void warnFromNowOn(Consumer<String> users) {
        ContextWatcher.forEachBean(beans, (name, bean) -> {
            Class<?> type = ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean));
            try {
                if (checked.add(type) && warn(name, bean, type)) {
                    users.accept(name);
                }
            } catch (IllegalStateException | LinkageError e) {
                LogFactory.getLog(BeanChecks.class).debug("Cannot read " + type, e);
            }
        });
    }

    /** Tells whether the bean has the annotation. */
    private boolean warn(String name, Object bean, Class<?> type) {
        // A bean in a circle of references has its proxy elsewhere.
        boolean inCircle = beans.isCurrentlyInCreation(name)
                && !beans.containsSingleton(name)
                && beans.getDependentBeans(name).length > 0;
        Set<Method> methods = annotatedMethods(type, annotation);
        for (Method method : methods) {
            Class<?> owner = AnnotatedMethod.ownerOf(method, type);
            try {
                checks.check(method, owner, inCircle ? null : bean, definition(name));
            } catch (SetupException e) {
                checks.warn(method, owner, e.problem(), e.fix());
            }
        }
        return !methods.isEmpty();
    }

    static Set<Method> annotatedMethods(Class<?> type, Class<? extends Annotation> annotation) {
        return AnnotationUtils.isCandidateClass(type, annotation)
                ? MethodIntrospector.selectMethods(type, (ReflectionUtils.MethodFilter)
                        method -> AnnotatedElementUtils.hasAnnotation(method, annotation))
                : Set.of();
    }

    private @Nullable AbstractBeanDefinition definition(String name) {
        return beans.containsBeanDefinition(name) && beans.getBeanDefinition(name) instanceof AbstractBeanDefinition own
                ? own
                : null;
    }
}
