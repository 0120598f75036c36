package io.github.distlock.internal.lua;

import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanInstantiationException;
import org.springframework.beans.BeanUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** Builds the reader for a declared type. Redis gives false for what is missing, so false counts as nil. */
final class ResultReaders {
    private static final int MAX_DEPTH = 12;

    private ResultReaders() {}

    /** Throws {@link IllegalArgumentException} for a type that no reply can become. */
    static ResultReader of(ResolvableType type) {
        return of(type, 0);
    }

    private static ResultReader of(ResolvableType type, int depth) {
        Assert.isTrue(depth <= MAX_DEPTH, () -> "a reply cannot become " + type + ", which is nested too deeply");
        Class<?> raw = type.toClass();
        Class<?> boxed = ClassUtils.resolvePrimitiveIfNecessary(raw);
        if (raw == void.class || raw == Void.class || raw.getName().equals("kotlin.Unit")) {
            return value -> null;
        }
        if (raw == Optional.class) {
            ResultReader content = of(type.getGeneric(0), depth + 1);
            boolean flag = type.getGeneric(0).toClass() == Boolean.class;
            return value ->
                    (flag ? value == null : isNil(value)) ? Optional.empty() : Optional.ofNullable(content.read(value));
        }
        if (boxed == Boolean.class) {
            return value -> value == null ? (raw.isPrimitive() ? Boolean.FALSE : null) : (Boolean) Scalars.flag(value);
        }
        if (raw == List.class || raw == Collection.class) {
            ResultReader element = of(type.getGeneric(0), depth + 1);
            return value -> list(value).stream().map(element::read).toList();
        }
        if (raw == Map.class) {
            return mapOf(of(type.getGeneric(0), depth + 1), of(type.getGeneric(1), depth + 1));
        }
        if (raw == Object.class) {
            return ResultReaders::natural;
        }
        Function<Object, @Nullable Object> present = raw.isRecord() ? recordOf(type, depth) : Scalars.readerOf(boxed);
        return value -> {
            if (value != null && !isNil(value)) {
                return present.apply(value);
            }
            if (raw.isPrimitive()) {
                throw new ReplyConversionException(
                        value,
                        "is no value for a " + raw.getName(),
                        "Declare " + boxed.getSimpleName() + " or Optional");
            }
            return null;
        };
    }

    /** Names and values in turn, as HGETALL gives them. */
    static Map<Object, @Nullable Object> pairs(List<?> items) {
        if (items.size() % 2 != 0) {
            throw new ReplyConversionException(
                    items, "has an odd length", "Return names and values in turn, or declare a List");
        }
        Map<Object, @Nullable Object> map = new LinkedHashMap<>();
        for (int i = 0; i < items.size(); i += 2) {
            map.put(items.get(i), items.get(i + 1));
        }
        return withEachName(map, items.size() / 2, items);
    }

    private static ResultReader mapOf(ResultReader name, ResultReader content) {
        return value -> {
            Map<?, ?> source = value instanceof Map<?, ?> map ? map : pairs(list(value));
            Map<@Nullable Object, @Nullable Object> result = new LinkedHashMap<>();
            source.forEach((key, item) -> result.put(name.read(key), content.read(item)));
            return withEachName(result, source.size(), value);
        };
    }

    private static <M extends Map<?, ?>> M withEachName(M map, int names, @Nullable Object value) {
        if (map.size() < names) {
            throw new ReplyConversionException(value, "has a name twice", "Declare a List");
        }
        return map;
    }

    /** A list fills the components in order, and a table with names fills them by name. */
    private static Function<Object, @Nullable Object> recordOf(ResolvableType type, int depth) {
        List<RecordComponent> components = List.of(type.toClass().getRecordComponents());
        List<String> names = components.stream().map(RecordComponent::getName).toList();
        List<ResultReader> readers = components.stream()
                .map(component -> of(ResolvableType.forType(component.getGenericType(), type), depth + 1))
                .toList();
        String record = type.toClass().getSimpleName();
        Constructor<?> constructor = BeanUtils.getResolvableConstructor(type.toClass());
        return value -> {
            List<?> items;
            if (value instanceof Map<?, ?> map) {
                Map<String, @Nullable Object> byName = new HashMap<>();
                map.forEach((name, item) -> {
                    if (!names.contains(Scalars.text(name))) {
                        throw new ReplyConversionException(
                                name, "is no component of " + record, "Return only " + names);
                    }
                    byName.put(Scalars.text(name), item);
                });
                items = names.stream().map(byName::get).toList();
            } else {
                items = list(value);
                if (items.size() != names.size()) {
                    throw new ReplyConversionException(
                            items, "has " + items.size() + " values", "Return one for each of " + names);
                }
            }
            try {
                return BeanUtils.instantiateClass(
                        constructor,
                        IntStream.range(0, names.size())
                                .mapToObj(i -> readers.get(i).read(items.get(i)))
                                .toArray());
            } catch (BeanInstantiationException e) {
                throw new ReplyConversionException(
                        value,
                        "makes the constructor throw " + e.getMostSpecificCause(),
                        "Return what " + record + " accepts");
            }
        };
    }

    private static @Nullable Object natural(@Nullable Object value) {
        if (value instanceof List<?> items) {
            return items.stream().map(ResultReaders::natural).toList();
        }
        if (value instanceof Map) {
            return mapOf(ResultReaders::natural, ResultReaders::natural).read(value);
        }
        return value instanceof byte[] ? Scalars.text(value) : value;
    }

    private static boolean isNil(@Nullable Object value) {
        return value == null || value.equals(false);
    }

    private static List<?> list(@Nullable Object value) {
        if (value instanceof List<?> items) {
            return items;
        }
        if (!isNil(value)) {
            throw new ReplyConversionException(
                    value, "is not a list", "Return an array, or declare the type of one value");
        }
        return List.of();
    }
}
