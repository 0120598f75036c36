package io.github.distlock.internal.method;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.ContextWatcher;
import io.github.distlock.internal.SetupException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.aspectj.lang.Aspects;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanNameAware;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodClassKey;

/** Reads each use of one annotation into its spec, once. At start-up it does so for every bean, and checks each. */
public final class Specs<A extends Annotation, S> implements SmartInitializingSingleton, BeanNameAware, ContextWatcher {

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
            Class<?> owner = AnnotatedMethod.ownerOf(method, beanClass);
            spec = read(AopUtils.getMostSpecificMethod(method, owner), owner);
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
        BeanChecks own = new BeanChecks(annotation, checks, beans);
        own.refuseAtStartUp((name, method, type) -> {
            of(method, type);
            closeAfter(name);
        });
        own.warnFromNowOn(this::closeAfter);
    }

    @Override
    public void watch(ConfigurableListableBeanFactory related) {
        new BeanChecks(annotation, checks, related).warnFromNowOn(name -> {});
    }

    /** So the bean, and those that use it, are destroyed while the client is still open. */
    private void closeAfter(String bean) {
        beans.registerDependentBean(ownName, bean);
    }

    private S read(Method method, Class<?> type) {
        try {
            if (KotlinDetector.isSuspendingFunction(method)) {
                throw new SetupException("suspend functions are not supported", "Return a Mono or a CompletableFuture");
            }
            return reader.apply(
                    new AnnotatedMethod(method, type, beans), requireNonNull(method.getAnnotation(annotation)));
        } catch (SetupException e) {
            throw AnnotatedMethod.named(annotation, method, type, e);
        }
    }
}
