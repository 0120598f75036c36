package io.github.distlock.internal.lua;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.method.AnnotationType;
import io.github.distlock.internal.method.Interceptor;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaScripts;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.function.Supplier;
import kotlin.coroutines.Continuation;
import kotlinx.coroutines.reactor.MonoKt;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.BeanNameAware;
import org.springframework.beans.factory.SmartFactoryBean;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Mono;

/** Makes the bean of a {@link LuaScripts} interface, once all its methods have been checked. Spring puts its advice around it. */
public final class LuaScriptsFactory<T> implements SmartFactoryBean<T>, BeanFactoryAware, BeanNameAware {
    private final Class<T> type;
    private @Nullable BeanFactory beans;
    private String beanName = "";
    private final Supplier<T> advised =
            SingletonSupplier.of(() -> requireNonNull(beans).getBean(beanName, getObjectType()));

    public LuaScriptsFactory(Class<T> type) {
        this.type = type;
    }

    @Override
    public void setBeanFactory(BeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public void setBeanName(String name) {
        this.beanName = name;
    }

    @Override
    public T getObject() {
        Interceptor<?, ?> interceptor = requireNonNull(beans)
                .<Interceptor<?, ?>>getBeanProvider(ResolvableType.forClassWithGenerics(
                        Interceptor.class, ResolvableType.forClass(AtomicLua.class), null))
                .getIfAvailable();
        for (Method method : type.getMethods()) {
            check(method);
            if (interceptor != null && AnnotatedElementUtils.isAnnotated(method, AtomicLua.class)) {
                interceptor.prepare(method, type);
            }
        }
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (proxy, method, given) -> {
                    Object[] args = given == null ? new Object[0] : given;
                    if (interceptor == null || !Modifier.isAbstract(method.getModifiers())) {
                        return callPlain(proxy, method, args);
                    }
                    Object result = interceptor.intercept(type, new Invocation(method, proxy, args));
                    return KotlinDetector.isSuspendingFunction(method)
                            ? Suspension.await(requireNonNull(result), args[args.length - 1])
                            : result;
                }));
    }

    @Override
    public Class<T> getObjectType() {
        return type;
    }

    @Override
    public boolean isEagerInit() {
        return true;
    }

    private void check(Method method) {
        String name = type.getName() + "." + method.getName();
        if (Modifier.isAbstract(method.getModifiers()) != AnnotatedElementUtils.isAnnotated(method, AtomicLua.class)) {
            throw new SetupException(name + " needs either @AtomicLua or a body", "Give it one of the two");
        }
    }

    private Object callPlain(Object proxy, Method method, Object[] args) throws Throwable {
        if (method.isDefault()) {
            // On the advised bean, so that the scripts which it calls are validated and secured too.
            // InvocationHandler.invokeDefault would refuse that, and an interface that is not public.
            return MethodHandles.privateLookupIn(method.getDeclaringClass(), MethodHandles.lookup())
                    .unreflectSpecial(method, method.getDeclaringClass())
                    .bindTo(advised.get())
                    .invokeWithArguments(args);
        }
        if (method.getDeclaringClass() != Object.class) {
            throw AnnotationType.disabled(type.getSimpleName() + "." + method.getName());
        }
        return switch (method.getName()) {
            case "equals" -> proxy == args[0];
            case "hashCode" -> System.identityHashCode(proxy);
            default -> "@LuaScripts " + type.getName();
        };
    }

    /** What Spring's own proxies do with a suspend function's {@code Mono}. A class of its own, since Kotlin is optional. */
    private static final class Suspension {
        @SuppressWarnings("unchecked")
        static @Nullable Object await(Object mono, Object continuation) {
            return MonoKt.awaitSingleOrNull((Mono<Object>) mono, (Continuation<Object>) continuation);
        }
    }
}
