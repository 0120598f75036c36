package io.github.distlock.internal.idempotency.fingerprint;

import io.github.distlock.internal.idempotency.value.Classes;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the fields that only remember what a method has worked out, such as a hash code. Nothing is guessed: such a field is
 * cleared in a shallow copy, and the method must then put the same value there again.
 */
final class CachedFields {

    private static final Function<Class<?>, Map<Field, List<Method>>> FILLERS =
            Classes.cached(CachedFields::findFillers);

    private CachedFields() {}

    /** It includes those that are not filled yet. */
    static Set<Field> of(Object value) {
        Map<Field, List<Method>> fillers = FILLERS.apply(value.getClass());
        if (fillers.isEmpty()) {
            return Set.of();
        }
        Object copy = Classes.allocate(value.getClass());
        Collection<Field> fields = Classes.fields(value.getClass()).values();
        Set<Field> cached = new HashSet<>();
        fillers.forEach((field, methods) -> {
            fields.forEach(each -> ReflectionUtils.setField(each, copy, ReflectionUtils.getField(each, value)));
            Object empty = Classes.defaultOf(field.getType());
            ReflectionUtils.setField(field, copy, empty);
            methods.forEach(method -> call(method, copy));
            Object filled = ReflectionUtils.getField(field, copy);
            Object own = ReflectionUtils.getField(field, value);
            if (!Objects.equals(filled, empty) && (Objects.equals(own, empty) || Objects.deepEquals(own, filled))) {
                cached.add(field);
            }
        });
        return cached;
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
        Map<Field, List<Method>> fillers = new HashMap<>();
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
            String plainName = property.replaceAll("^_|^cached|^lazy|^memoized|cached?$", "");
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
