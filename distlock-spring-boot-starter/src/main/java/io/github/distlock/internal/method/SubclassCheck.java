package io.github.distlock.internal.method;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.SetupException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.framework.AopConfigException;
import org.springframework.aop.framework.autoproxy.AbstractAutoProxyCreator;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.SingletonBeanRegistry;
import org.springframework.core.PriorityOrdered;

/**
 * Names the class and the fix where Spring is about to fail in making a proxy by subclassing. It runs just before the
 * proxy is made, and asks Spring, since a proxy of the bean's interfaces needs no subclass.
 */
public final class SubclassCheck implements BeanPostProcessor, BeanFactoryAware, PriorityOrdered {
    private final List<AnnotationType<?>> annotations;
    private @Nullable SingletonBeanRegistry beans;

    public SubclassCheck(List<AnnotationType<?>> annotations) {
        this.annotations = annotations;
    }

    /** Not injected. This is made before Spring's own post-processors, and so would be any bean that a look-up by type creates. */
    @Override
    public void setBeanFactory(BeanFactory beans) {
        this.beans = (SingletonBeanRegistry) beans;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        Class<?> type = bean.getClass();
        if (requireNonNull(beans).getSingleton(AopConfigUtils.AUTO_PROXY_CREATOR_BEAN_NAME)
                instanceof AbstractAutoProxyCreator proxies) {
            try {
                fixFor(type).ifPresent(fix -> check(proxies, type, name, fix));
            } catch (IllegalStateException | LinkageError e) {
                LogFactory.getLog(SubclassCheck.class).debug("Cannot read " + type, e);
            }
        }
        return bean;
    }

    private void check(AbstractAutoProxyCreator proxies, Class<?> type, String name, String fix) {
        for (AnnotationType<?> annotation : annotations) {
            for (Method method : BeanChecks.annotatedMethods(type, annotation.type())) {
                try {
                    proxies.determineBeanType(type, name);
                    return;
                } catch (AopConfigException e) {
                    throw AnnotatedMethod.named(
                            annotation.type(),
                            method,
                            type,
                            new SetupException("a proxy cannot extend its class", fix));
                }
            }
        }
    }

    /** Empty for a class that can be extended, or that is a proxy already. */
    private static Optional<String> fixFor(Class<?> type) {
        if (Proxy.isProxyClass(type)) {
            return Optional.empty();
        }
        if (type.isRecord() || type.isEnum()) {
            return Optional.of("Make it a class that is not final");
        }
        if (Modifier.isFinal(type.getModifiers())) {
            return Optional.of(
                    "Remove 'final' from the class. In Kotlin, mark the class and the method 'open', or use the kotlin-spring plugin");
        }
        if (type.isSealed()) {
            return Optional.of("Remove 'sealed' from the class");
        }
        return Stream.of(type.getDeclaredConstructors())
                        .allMatch(constructor -> Modifier.isPrivate(constructor.getModifiers()))
                ? Optional.of("Give it a constructor that is not private")
                : Optional.empty();
    }
}
