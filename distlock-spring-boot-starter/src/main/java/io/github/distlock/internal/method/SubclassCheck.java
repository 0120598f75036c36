package io.github.distlock.internal.method;

import io.github.distlock.internal.SetupException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.framework.AopConfigException;
import org.springframework.aop.framework.autoproxy.AbstractAutoProxyCreator;
import org.springframework.beans.factory.config.SingletonBeanRegistry;
import org.springframework.core.log.LogAccessor;

/**
 * Names the class and the fix where Spring is about to fail in making a proxy by subclassing. It runs just before the
 * proxy is made, and asks Spring, since a proxy of the bean's interfaces needs no subclass.
 */
record SubclassCheck(List<AnnotationType<?>> annotations) {
    void check(SingletonBeanRegistry beans, String name, Class<?> type) {
        if (beans.getSingleton(AopConfigUtils.AUTO_PROXY_CREATOR_BEAN_NAME)
                instanceof AbstractAutoProxyCreator proxies) {
            try {
                fixFor(type).ifPresent(fix -> check(proxies, type, name, fix));
            } catch (IllegalStateException | LinkageError e) {
                new LogAccessor(SubclassCheck.class).debug(e, "Cannot read " + type);
            }
        }
    }

    private void check(AbstractAutoProxyCreator proxies, Class<?> type, String name, String fix) {
        for (AnnotationType<?> annotation : annotations) {
            for (Method method : BeanChecks.annotatedMethods(type, annotation.type())) {
                try {
                    proxies.determineBeanType(type, name);
                    return;
                } catch (AopConfigException e) {
                    SetupException problem = new SetupException("a proxy cannot extend its class", fix);
                    throw AnnotatedMethod.named(annotation.type(), method, type, problem);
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
