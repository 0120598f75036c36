package io.github.distlock.autoconfigure;

import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.lock.engine.HeldLock;
import io.github.distlock.internal.method.CheckedOperand;
import io.github.distlock.internal.method.ValueExpression;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockAdmin;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaScripts;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockTemplate;
import java.lang.reflect.Type;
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
import org.springframework.core.annotation.AnnotatedElementUtils;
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

        Stream.of(
                        LockTemplate.class,
                        LockAdmin.class,
                        LuaTemplate.class,
                        StockTemplate.class,
                        StockAdmin.class,
                        CheckoutTemplate.class,
                        IdempotencyTemplate.class)
                .forEach(template ->
                        hints.proxies().registerJdkProxy(AopProxyUtils.completeJdkProxyInterfaces(template)));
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
            ReflectionUtils.doWithMethods(
                    type,
                    method -> {
                        hints.reflection().registerMethod(method, ExecutableMode.INVOKE);
                        new BindingReflectionHintsRegistrar()
                                .registerReflectionHints(
                                        hints.reflection(),
                                        Stream.concat(
                                                        Stream.of(method.getGenericReturnType()),
                                                        Arrays.stream(method.getGenericParameterTypes()))
                                                .toArray(Type[]::new));
                        AtomicLua lua = AnnotatedElementUtils.getMergedAnnotation(method, AtomicLua.class);
                        if (lua != null && lua.script().startsWith(ResourceUtils.CLASSPATH_URL_PREFIX)) {
                            hints.resources().registerPattern(lua.script().replaceFirst("^classpath:/?", ""));
                        }
                    },
                    method -> Stream.of(DistributedLock.class, AtomicLua.class, Idempotent.class)
                            .anyMatch(annotation -> AnnotatedElementUtils.isAnnotated(method, annotation)));
        }
    }
}
