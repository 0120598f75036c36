package io.github.distlock.internal.idempotency.fingerprint;

import io.github.distlock.internal.idempotency.value.Classes;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * Finds the fields that only remember what a method has worked out, such as a hash code. Such a field is
 * cleared in a shallow copy, and the method must then put the same value there again.
 */
final class CachedFields {

    private static final Function<Class<?>, Map<Field, List<Method>>> FILLERS =
            Classes.cached(CachedFields::findFillers);

    private static final Function<Class<?>, List<Field>> LAZY = Classes.cached(type ->
            Classes.fields(type).values().stream().filter(CachedFields::isLazy).toList());

    private CachedFields() {}

    /** It includes those that are not filled yet. */
    static Set<Field> of(Object value) {
        Set<Field> cached = new HashSet<>(LAZY.apply(value.getClass()));
        Map<Field, List<Method>> fillers = FILLERS.apply(value.getClass());
        if (fillers.isEmpty()) {
            return cached;
        }
        Object copy = Classes.allocate(value.getClass());
        Map<Field, @Nullable Object> state = new HashMap<>();
        Classes.fields(value.getClass()).values().forEach(field -> state.put(field, detached(field, value)));
        fillers.forEach((field, methods) -> {
            // What it is worked out from must itself count.
            state.forEach((each, content) -> {
                boolean cleared =
                        each.equals(field) || cached.contains(each) || Modifier.isTransient(each.getModifiers());
                ReflectionUtils.setField(each, copy, cleared ? Classes.defaultOf(each.getType()) : content);
            });
            methods.forEach(method -> call(method, copy));
            Object empty = Classes.defaultOf(field.getType());
            Object filled = ReflectionUtils.getField(field, copy);
            Object own = ReflectionUtils.getField(field, value);
            if (!Objects.equals(filled, empty) && (Objects.equals(own, empty) || Objects.deepEquals(own, filled))) {
                cached.add(field);
            }
        });
        return cached;
    }

    /** The copy gets collections of its own, since a getter may sort one or add to it. */
    private static @Nullable Object detached(Field field, Object owner) {
        Object content = ReflectionUtils.getField(field, owner);
        if (content == null || !Classes.isJdk(content.getClass())) {
            return content;
        }
        Object own = content;
        if (content instanceof Map<?, ?> map) {
            own = new LinkedHashMap<>(map);
        } else if (content instanceof Set<?> set) {
            own = new LinkedHashSet<>(set);
        } else if (content instanceof List<?> list) {
            own = new ArrayList<>(list);
        }
        return field.getType().isInstance(own) ? own : content;
    }

    /** The final fields behind Kotlin's {@code by lazy} and Lombok's {@code @Getter(lazy = true)}. */
    private static boolean isLazy(Field field) {
        Method getter = ClassUtils.getMethodIfAvailable(
                field.getDeclaringClass(), "get" + StringUtils.capitalize(field.getName()));
        return field.getType().getName().equals("kotlin.Lazy")
                || (field.getGenericType().getTypeName().equals(AtomicReference.class.getName() + "<java.lang.Object>")
                        && getter != null
                        && !getter.getReturnType().isAssignableFrom(AtomicReference.class));
    }

    private static void call(Method method, Object copy) {
        try {
            method.invoke(copy);
        } catch (ReflectiveOperationException needsTheField) {
            // It has then not filled the field, which is all that is asked.
        }
    }

    /** The methods that may fill each field: its getter or, for one that has none, hashCode or toString. */
    private static Map<Field, List<Method>> findFillers(Class<?> type) {
        Map<Field, List<Method>> fillers = new LinkedHashMap<>();
        List<Method> methods = List.of(ReflectionUtils.getUniqueDeclaredMethods(
                type,
                method -> !Modifier.isStatic(method.getModifiers()) && !Classes.isJdk(method.getDeclaringClass())));
        for (Field field : Classes.fields(type).values()) {
            String property = Classes.propertyOf(field);
            if (Modifier.isFinal(field.getModifiers())
                    || Modifier.isTransient(field.getModifiers())
                    || methods.stream().anyMatch(method -> method.getName().equalsIgnoreCase("set" + property))) {
                continue;
            }
            List<Method> fitting = methods.stream()
                    .filter(method -> method.getParameterCount() == 0
                            && ClassUtils.isAssignable(method.getReturnType(), field.getType()))
                    .toList();
            String plainName = property.replaceAll("^cached|^lazy|^memoized|cached?$", "");
            List<Method> getters = fitting.stream()
                    .filter(method -> Classes.propertyOf(method).equals(plainName))
                    .toList();
            List<Method> chosen = getters.isEmpty()
                    ? fitting.stream()
                            .filter(method -> method.getName().matches("hashCode|toString"))
                            .toList()
                    : getters;
            if (!chosen.isEmpty() && chosen.stream().allMatch(Method::trySetAccessible)) {
                fillers.put(field, chosen);
            }
        }
        return fillers;
    }
}
