package io.github.distlock.internal;

import java.util.Arrays;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.util.ClassUtils;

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
}
