package io.github.distlock.internal;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Facts about classes, some of which go by name because their library is optional. */
public final class Types {
    private Types() {}

    public static boolean isPresent(String name) {
        return ClassUtils.isPresent(name, Types.class.getClassLoader());
    }

    /** Works a fact out once for each class, and keeps no class from being unloaded. */
    public static <T> Function<Class<?>, T> cached(Function<Class<?>, T> fact) {
        return new ClassValue<T>() {
            @Override
            protected T computeValue(Class<?> type) {
                return fact.apply(type);
            }
        }::get;
    }

    /** Tests for the subtypes of types that go by name, since they may be missing. */
    public static Predicate<Class<?>> subtypesOf(String names) {
        Pattern pattern = Pattern.compile(names);
        return cached(type ->
                hierarchy(type).anyMatch(each -> pattern.matcher(each.getName()).matches()))::apply;
    }

    /** The class itself, and then all its superclasses and interfaces. */
    public static Stream<Class<?>> hierarchy(Class<?> type) {
        Stream<Class<?>> parents =
                Stream.concat(Stream.ofNullable(type.getSuperclass()), Arrays.stream(type.getInterfaces()));
        return Stream.concat(Stream.of(type), parents.flatMap(Types::hierarchy)).distinct();
    }

    /** Calls a library's protected method, which must be the only one of that name. */
    public static @Nullable Object call(Object target, String name, Object... args) {
        Method method = requireNonNull(ReflectionUtils.findMethod(target.getClass(), name, (Class<?>[]) null), name);
        ReflectionUtils.makeAccessible(method);
        return ReflectionUtils.invokeMethod(method, target, args);
    }

    /** A proxy of one interface, whose calls the advice passes on to the target. */
    public static <T> T intercept(Class<T> type, T target, MethodInterceptor advice) {
        ProxyFactory proxy = new ProxyFactory(type, advice);
        proxy.setTarget(target);
        return type.cast(proxy.getProxy(Types.class.getClassLoader()));
    }
}
