package io.github.distlock.internal.method;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.SetupException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.asm.Type;
import org.springframework.beans.factory.BeanCreationException;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.log.LogAccessor;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Refuses a bean in which an annotated method could run without its annotation. As a post-processor it sees each bean before
 * Spring has called any of its methods, and what a factory bean makes before anyone has it.
 */
public final class BeanChecks implements SmartInstantiationAwareBeanPostProcessor, BeanFactoryAware, PriorityOrdered {
    private final List<MethodChecks<?>> annotations;
    private final ForgottenAnnotations forgotten;
    private final SubclassCheck subclasses;
    private final boolean enabled;
    private final Map<Class<?>, List<Use>> usesByClass = new ConcurrentHashMap<>();
    private @Nullable ConfigurableListableBeanFactory own;

    /** One annotation on one method. */
    record Use(MethodChecks<?> checks, Method method, Class<?> owner) {
        private void check(Runnable step) {
            try {
                step.run();
            } catch (SetupException e) {
                throw AnnotatedMethod.named(checks.annotation(), method, owner, e);
            }
        }
    }

    /** @param enabled false if distlock is off, when only a class that cannot be proxied is refused */
    public BeanChecks(List<AnnotationType<?>> types, boolean enabled) {
        this.subclasses = new SubclassCheck(types);
        this.enabled = enabled;
        Predicate<Class<?>> generated = owner -> types.stream().anyMatch(type -> type.generates(owner));
        this.annotations = types.stream()
                .<MethodChecks<?>>map(type -> new MethodChecks<>(type, type.isWoven(), generated))
                .toList();
        this.forgotten = new ForgottenAnnotations(
                types.stream().map(type -> Type.getInternalName(type.type())).toList());
    }

    /** To inject it would make other beans before their time. */
    @Override
    public void setBeanFactory(BeanFactory beans) {
        this.own = (ConfigurableListableBeanFactory) beans;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    /** The last step before a constructor runs. Spring would wrap our exception in one that does not show its message. */
    @Override
    public Constructor<?> @Nullable [] determineCandidateConstructors(Class<?> beanClass, String name) {
        try {
            checkClass(requireNonNull(own), name, beanClass);
        } catch (SetupException e) {
            throw new BeanCreationException(name, e.problem() + ". " + e.fix(), e);
        }
        return null;
    }

    /** For what a factory method makes. */
    @Override
    public boolean postProcessAfterInstantiation(Object bean, String name) {
        checkClass(requireNonNull(own), name, bean.getClass());
        return true;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        checkClass(requireNonNull(own), name, bean.getClass());
        subclasses.check(own, name, bean.getClass());
        return bean;
    }

    /** For a bean that need not exist yet. */
    List<Use> checkClass(ConfigurableListableBeanFactory beans, String name, Class<?> beanClass) {
        List<Use> uses =
                enabled ? usesByClass.computeIfAbsent(ClassUtils.getUserClass(beanClass), this::read) : List.of();
        for (Use use : uses) {
            AbstractBeanDefinition definition = beans.containsBeanDefinition(name)
                            && beans.getBeanDefinition(name) instanceof AbstractBeanDefinition known
                    ? known
                    : null;
            use.check(() -> use.checks().checkCallback(use.method(), use.owner(), definition));
        }
        return uses;
    }

    /** For a bean that Spring has finished. */
    List<Use> checkBean(ConfigurableListableBeanFactory beans, String name, Object bean) {
        List<Use> uses = checkClass(beans, name, AopProxyUtils.ultimateTargetClass(bean));
        for (Use use : uses) {
            // A bean in a circle of references has got its proxy early, and Spring has yet to put that in its place.
            Object exposed =
                    !(bean instanceof Advised) && beans.getSingleton(name) instanceof Advised early ? early : bean;
            if (exposed instanceof Advised || !hasMocks(beans)) {
                use.check(() -> use.checks().checkProxy(exposed));
            }
        }
        return uses;
    }

    static Set<Method> annotatedMethods(Class<?> type, Class<? extends Annotation> annotation) {
        try {
            return AnnotationUtils.isCandidateClass(type, annotation)
                    ? MethodIntrospector.selectMethods(type, (ReflectionUtils.MethodFilter)
                            method -> AnnotatedElementUtils.hasAnnotation(method, annotation))
                    : Set.of();
        } catch (IllegalStateException | LinkageError e) {
            new LogAccessor(BeanChecks.class).debug(e, "Cannot read " + type);
            return Set.of();
        }
    }

    /** Whether a test may have replaced beans, as with {@code @MockitoBean}. A mock has its class's annotations, but needs no proxy. */
    private static boolean hasMocks(ConfigurableListableBeanFactory beans) {
        return Stream.of(beans.getSingletonNames())
                .anyMatch(name -> name.startsWith("org.springframework.") && name.contains(".mockito."));
    }

    private List<Use> read(Class<?> type) {
        forgotten.refuseIn(type);
        List<Use> uses = new ArrayList<>();
        Map<Class<?>, SelfCalls> selfCalls = new HashMap<>();
        for (MethodChecks<?> checks : annotations) {
            if (AnnotatedElementUtils.hasAnnotation(type, checks.annotation())) {
                throw new SetupException(
                        type.getName() + " has a composed annotation with @"
                                + checks.annotation().getSimpleName() + ", which does not apply to a whole class",
                        "Put it on the methods");
            }
            for (Method method : annotatedMethods(type, checks.annotation())) {
                Use use = new Use(checks, method, AnnotatedMethod.ownerOf(method, type));
                if (!checks.type().generates(use.owner())) {
                    use.check(() -> checks.check(
                            new AnnotatedMethod(method, use.owner(), requireNonNull(own)),
                            () -> selfCalls.computeIfAbsent(use.owner(), SelfCalls::new)));
                    uses.add(use);
                }
            }
        }
        return uses;
    }
}
