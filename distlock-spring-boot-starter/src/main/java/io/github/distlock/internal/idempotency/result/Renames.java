package io.github.distlock.internal.idempotency.result;

import io.github.distlock.internal.idempotency.value.Classes;
import java.io.IOException;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/** Refuses a stored result whose class has lost one property and gained another, since the new one would come back unset. */
record Renames(Json json) {
    private static final Pattern SCALAR = Pattern.compile("[-+]?[\\d.]+([eE][-+]?\\d+)?|true|false");

    /**
     * A number or a flag is never an old text under a new name.
     *
     * @param lost the stored values that the class has no place for
     * @param gained the types of its properties that were not stored
     */
    static void refuse(Class<?> type, Collection<?> lost, Collection<Class<?>> gained) {
        for (Class<?> each : gained) {
            Class<?> boxed = ClassUtils.resolvePrimitiveIfNecessary(each);
            boolean scalar = boxed == Boolean.class || Number.class.isAssignableFrom(boxed);
            if (lost.stream()
                    .anyMatch(value -> value != null
                            && !(scalar
                                    && value instanceof String text
                                    && !SCALAR.matcher(text).matches()))) {
                throw new UnstorableException("a field of " + type.getName() + " seems to have been renamed");
            }
        }
    }

    /**
     * Walks a value that was read from JSON.
     *
     * @param stored that JSON, as a tree
     * @param rewritten the value's own JSON
     */
    void check(@Nullable Object given, @Nullable Object stored, @Nullable Object rewritten) throws IOException {
        Object value = ObjectUtils.unwrapOptional(given);
        if (value == null || Objects.equals(stored, rewritten)) {
            return;
        }
        if (stored instanceof List<?> before && rewritten instanceof List<?> after) {
            Iterator<?> items = value.getClass().isArray()
                    ? Classes.itemsOf(value).iterator()
                    : value instanceof Iterable<?> iterable ? iterable.iterator() : Collections.emptyIterator();
            for (int i = 0; items.hasNext() && i < Math.min(before.size(), after.size()); i++) {
                check(items.next(), before.get(i), after.get(i));
            }
        } else if (stored instanceof Map<?, ?> before && rewritten instanceof Map<?, ?> after) {
            if (value instanceof Map<?, ?> map) {
                for (Map.Entry<?, ?> entry : map.entrySet()) {
                    String key = String.valueOf(entry.getKey());
                    check(entry.getValue(), before.get(key), after.get(key));
                }
            } else {
                checkObject(value, before, after);
            }
        }
    }

    private void checkObject(Object value, Map<?, ?> stored, Map<?, ?> rewritten) throws IOException {
        Map<?, ?> lost = new HashMap<>(stored);
        lost.keySet().removeAll(rewritten.keySet());
        List<Class<?>> gained = new ArrayList<>();
        for (Map.Entry<Member, String> property :
                json.properties(value.getClass()).entrySet()) {
            String name = property.getValue();
            AccessibleObject member = (AccessibleObject) property.getKey();
            lost.remove(name);
            if (stored.containsKey(name) && member.trySetAccessible()) {
                Object part = member instanceof Field field
                        ? ReflectionUtils.getField(field, value)
                        : ReflectionUtils.invokeMethod((Method) member, value);
                check(part, stored.get(name), rewritten.get(name));
            } else if (!stored.containsKey(name)
                    && !(rewritten.get(name) != null && lost.values().remove(rewritten.get(name)))) {
                // Otherwise an alias has brought the old value here.
                gained.add(member instanceof Field field ? field.getType() : ((Method) member).getReturnType());
            }
        }
        refuse(value.getClass(), lost.values(), gained);
    }
}
