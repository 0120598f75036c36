package io.github.distlock.internal.lua;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Builds the reader for a declared type. Redis gives false for what is missing, so false counts as nil. */
final class ResultReaders {
    private static final int MAX_DEPTH = 12;
    private static final double FIRST_INEXACT = 0x1p53;

    private ResultReaders() {}

    static ResultReader of(ResolvableType type, int depth) {
        Assert.isTrue(depth <= MAX_DEPTH, () -> "a reply cannot become " + type + ", which is nested too deeply");
        Class<?> raw = type.toClass();
        Class<?> boxed = ClassUtils.resolvePrimitiveIfNecessary(raw);
        if (raw == void.class || raw == Void.class) {
            return value -> null;
        }
        if (raw == Optional.class) {
            ResultReader content = of(type.getGeneric(0), depth + 1);
            boolean flag = type.getGeneric(0).toClass() == Boolean.class;
            return value ->
                    (flag ? value == null : isNil(value)) ? Optional.empty() : Optional.ofNullable(content.read(value));
        }
        if (boxed == Boolean.class) {
            return value -> value == null ? (raw.isPrimitive() ? Boolean.FALSE : null) : (Boolean) flag(value);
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
        Function<Object, @Nullable Object> present = raw.isRecord() ? recordOf(type, depth) : scalar(boxed);
        return value -> {
            if (value != null && !isNil(value)) {
                return present.apply(value);
            }
            Assert.isTrue(!raw.isPrimitive(), "it is nil");
            return null;
        };
    }

    /** Names and values in turn, as HGETALL gives them. */
    static Map<Object, @Nullable Object> pairs(List<?> items) {
        Assert.isTrue(items.size() % 2 == 0, "it is a list of odd length, not names and values in turn");
        Map<Object, @Nullable Object> map = new LinkedHashMap<>();
        for (int i = 0; i < items.size(); i += 2) {
            map.put(items.get(i), items.get(i + 1));
        }
        Assert.isTrue(map.size() * 2 == items.size(), "it has a name twice");
        return map;
    }

    private static Function<Object, @Nullable Object> scalar(Class<?> type) {
        if (type == Long.class) {
            return value -> value instanceof Long ? value : (Long) number(value).longValueExact();
        }
        if (type == Integer.class) {
            return value -> number(value).intValueExact();
        }
        if (type == Double.class) {
            return value -> value instanceof Double ? value : (Double) toDouble(value);
        }
        if (type == BigDecimal.class) {
            return ResultReaders::number;
        }
        if (type == String.class) {
            return ResultReaders::text;
        }
        if (type == byte[].class) {
            return value -> value instanceof byte[] ? value : text(value).getBytes(UTF_8);
        }
        Assert.isTrue(type.isEnum(), () -> "a reply cannot become " + type.getTypeName());
        return value -> Arrays.stream(type.getEnumConstants())
                .filter(constant -> ((Enum<?>) constant).name().equals(text(value)))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException(
                        "'" + text(value) + "' is no constant of " + type.getSimpleName()));
    }

    private static ResultReader mapOf(ResultReader name, ResultReader content) {
        return value -> {
            Map<?, ?> source = value instanceof Map<?, ?> map ? map : pairs(list(value));
            Map<@Nullable Object, @Nullable Object> result = new LinkedHashMap<>();
            source.forEach((key, item) -> result.put(name.read(key), content.read(item)));
            Assert.isTrue(result.size() == source.size(), "it has a name twice");
            return result;
        };
    }

    /** A list fills the components in order, and a table with names fills them by name. */
    private static Function<Object, @Nullable Object> recordOf(ResolvableType type, int depth) {
        List<RecordComponent> components = List.of(type.toClass().getRecordComponents());
        List<String> names = components.stream().map(RecordComponent::getName).toList();
        List<ResultReader> readers = components.stream()
                .map(component -> of(ResolvableType.forType(component.getGenericType(), type), depth + 1))
                .toList();
        Constructor<?> constructor = BeanUtils.getResolvableConstructor(type.toClass());
        return value -> {
            List<?> items;
            if (value instanceof Map<?, ?> map) {
                Map<String, @Nullable Object> byName = new HashMap<>();
                map.forEach((name, item) -> byName.put(text(name), item));
                Assert.isTrue(
                        names.containsAll(byName.keySet()),
                        () -> "it has the names " + byName.keySet() + ", not " + names);
                items = names.stream().map(byName::get).toList();
            } else {
                items = list(value);
                Assert.isTrue(items.size() == names.size(), "it has " + items.size() + " values for " + names);
            }
            return BeanUtils.instantiateClass(
                    constructor,
                    IntStream.range(0, names.size())
                            .mapToObj(i -> readers.get(i).read(items.get(i)))
                            .toArray());
        };
    }

    private static @Nullable Object natural(@Nullable Object value) {
        if (value instanceof List<?> items) {
            return items.stream().map(ResultReaders::natural).toList();
        }
        if (value instanceof Map) {
            return mapOf(ResultReaders::natural, ResultReaders::natural).read(value);
        }
        return value instanceof byte[] ? text(value) : value;
    }

    private static boolean isNil(@Nullable Object value) {
        return value == null || value.equals(false);
    }

    private static List<?> list(@Nullable Object value) {
        if (value instanceof List<?> items) {
            return items;
        }
        Assert.isTrue(isNil(value), "it is not a list");
        return List.of();
    }

    private static boolean flag(Object value) {
        return switch (text(value)) {
            case "1", "true", "OK" -> true;
            case "0", "false" -> false;
            default -> throw new IllegalArgumentException("'" + text(value) + "' is neither true nor false");
        };
    }

    private static double toDouble(Object value) {
        if (text(value).matches("[+-]?inf")) {
            return Double.parseDouble(text(value).replace("inf", "Infinity"));
        }
        BigDecimal exact = number(value);
        double near = exact.doubleValue();
        Assert.isTrue(
                Double.isFinite(near)
                        && new BigDecimal(near)
                                        .round(new MathContext(
                                                exact.stripTrailingZeros().precision()))
                                        .compareTo(exact)
                                == 0,
                () -> exact + " has more digits than a double");
        return near;
    }

    private static BigDecimal number(Object value) {
        try {
            return new BigDecimal(value.equals(true) ? "1" : text(value));
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException("'" + StringUtils.truncate(text(value)) + "' is not a number", e);
        }
    }

    private static String text(Object value) {
        if (value instanceof byte[] bytes) {
            try {
                return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
            } catch (CharacterCodingException e) {
                throw new IllegalArgumentException("it is not UTF-8 text; declare byte[]", e);
            }
        }
        Assert.isTrue(!(value instanceof List || value instanceof Map), "it is a table, not one value");
        Assert.isTrue(
                !(value instanceof Double number && Math.abs(number) >= FIRST_INEXACT),
                "Lua's numbers are not exact from 2^53 on; return it as a string");
        return value instanceof Double number && !number.isNaN()
                ? BigDecimal.valueOf(number).stripTrailingZeros().toPlainString()
                : value.toString();
    }
}
