package io.github.distlock.autoconfigure;

import io.github.distlock.internal.lock.engine.HeldLock;
import io.github.distlock.internal.method.AnnotationType;
import io.github.distlock.internal.method.CheckedOperand;
import io.github.distlock.internal.method.ValueExpression;
import io.github.distlock.internal.sale.ExpiryListeners;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaScripts;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.redisson.config.BaseConfig;
import org.redisson.config.Config;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotContribution;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.ResourceUtils;

/** What ahead-of-time processing cannot see: scripts, and what is reached by reflection. */
final class DistlockHints implements RuntimeHintsRegistrar {
    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        hints.resources().registerPattern("META-INF/distlock/**").registerPattern("lua/**");
        Stream.of(Config.class, BaseConfig.class, ValueExpression.Root.class, HeldLock.class)
                .forEach(type -> hints.reflection().registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS));
        hints.reflection().registerField(CheckedOperand.CHILDREN);
        hints.reflection().registerMethod(ExpiryListeners.LISTENERS, ExecutableMode.INVOKE);

        Stream.of("java.sql.Connection", "io.r2dbc.spi.Connection", "io.r2dbc.spi.Statement", "io.r2dbc.spi.Batch")
                .filter(name -> ClassUtils.isPresent(name, loader))
                .forEach(name -> hints.proxies()
                        .registerJdkProxy(
                                AopProxyUtils.completeJdkProxyInterfaces(ClassUtils.resolveClassName(name, loader))));
        Stream.of(
                        "context.event.ApplicationListenerMethodAdapter",
                        "r2dbc.connection.ConnectionHolder",
                        "r2dbc.connection.R2dbcTransactionManager$ConnectionFactoryTransactionObject",
                        "r2dbc.connection.lookup.AbstractRoutingConnectionFactory",
                        "jdbc.datasource.ConnectionHolder",
                        "jdbc.datasource.lookup.AbstractRoutingDataSource")
                .forEach(name -> hints.reflection()
                        .registerTypeIfPresent(
                                loader, "org.springframework." + name, MemberCategory.INVOKE_DECLARED_METHODS));
        // With distlock off, each template is a proxy.
        ReflectionUtils.doWithLocalMethods(DisabledConfiguration.class, bean -> {
            if (bean.isAnnotationPresent(Bean.class)) {
                hints.proxies().registerJdkProxy(AopProxyUtils.completeJdkProxyInterfaces(bean.getReturnType()));
            }
        });
    }

    /** Adds the proxy of each {@link LuaScripts} interface, and the scripts and types that annotated methods name. */
    static final class ForBeans implements BeanFactoryInitializationAotProcessor {
        @Override
        public BeanFactoryInitializationAotContribution processAheadOfTime(ConfigurableListableBeanFactory beans) {
            List<Class<?>> types = Arrays.stream(beans.getBeanDefinitionNames())
                    .<Class<?>>map(name -> beans.getType(name, false))
                    .filter(Objects::nonNull)
                    .toList();
            return (generation, code) -> types.forEach(type -> register(generation.getRuntimeHints(), type));
        }

        private static void register(RuntimeHints hints, Class<?> type) {
            if (type.isAnnotationPresent(LuaScripts.class)) {
                hints.proxies().registerJdkProxy(type).registerJdkProxy(AopProxyUtils.completeJdkProxyInterfaces(type));
                hints.reflection().registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS);
            }
            for (AnnotationType<?> annotation : AdvisorConfiguration.ANNOTATIONS) {
                ReflectionUtils.doWithMethods(type, method -> register(hints, method), annotation::isOn);
            }
        }

        private static void register(RuntimeHints hints, Method method) {
            hints.reflection().registerMethod(method, ExecutableMode.INVOKE);
            BindingReflectionHintsRegistrar bound = new BindingReflectionHintsRegistrar();
            bound.registerReflectionHints(hints.reflection(), method.getGenericReturnType());
            bound.registerReflectionHints(hints.reflection(), method.getGenericParameterTypes());
            AtomicLua lua = AnnotatedElementUtils.getMergedAnnotation(method, AtomicLua.class);
            if (lua != null && lua.script().startsWith(ResourceUtils.CLASSPATH_URL_PREFIX)) {
                hints.resources().registerPattern(lua.script().replaceFirst("^classpath:/?", ""));
            }
        }
    }
}
