package io.github.distlock.internal.lua;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Reads one value of a reply as a number, a flag or text. */
final class Scalars {
    private static final double FIRST_INEXACT = 0x1p53;

    private Scalars() {}

    /** Throws {@link IllegalArgumentException} for a type that no value can become. */
    static Function<Object, @Nullable Object> readerOf(Class<?> type) {
        if (type == Long.class) {
            return value -> value instanceof Long ? value : whole(value, BigDecimal::longValueExact, "BigDecimal");
        }
        if (type == Integer.class) {
            return value -> whole(value, BigDecimal::intValueExact, "long or BigDecimal");
        }
        if (type == Double.class) {
            return value -> value instanceof Double ? value : (Double) toDouble(value);
        }
        if (type == BigDecimal.class) {
            return Scalars::number;
        }
        if (type == String.class) {
            return Scalars::text;
        }
        if (type == byte[].class) {
            return value -> value instanceof byte[] ? value : text(value).getBytes(UTF_8);
        }
        Assert.isTrue(type.isEnum(), () -> "a reply cannot become " + type.getTypeName());
        Map<String, Object> constants = new LinkedHashMap<>();
        Arrays.stream(type.getEnumConstants())
                .forEach(constant -> constants.put(((Enum<?>) constant).name(), constant));
        return value -> Optional.ofNullable(constants.get(text(value)))
                .orElseThrow(() -> new ReplyConversionException(
                        value, "is no constant of " + type.getSimpleName(), "Return one of " + constants.keySet()));
    }

    static boolean flag(Object value) {
        return switch (text(value)) {
            case "1", "true", "OK" -> true;
            case "0", "false" -> false;
            default ->
                throw new ReplyConversionException(
                        value, "is neither true nor false", "Declare long or String, or return a comparison");
        };
    }

    static String text(Object value) {
        if (value instanceof byte[] bytes) {
            try {
                return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
            } catch (CharacterCodingException e) {
                throw new ReplyConversionException(value, "is not UTF-8 text", "Declare byte[]");
            }
        }
        if (value instanceof List || value instanceof Map) {
            throw new ReplyConversionException(value, "is a table, not one value", "Declare a List, a Map or a record");
        }
        if (value instanceof Double number && Math.abs(number) >= FIRST_INEXACT) {
            throw new ReplyConversionException(
                    value,
                    "may have lost precision, because Lua numbers are exact only below 2^53",
                    "Return it as a string, or declare double");
        }
        return value instanceof Double number && !number.isNaN()
                ? BigDecimal.valueOf(number).stripTrailingZeros().toPlainString()
                : value.toString();
    }

    private static Object whole(Object value, Function<BigDecimal, Object> exact, String wider) {
        BigDecimal number = number(value);
        try {
            return exact.apply(number);
        } catch (ArithmeticException e) {
            throw number.stripTrailingZeros().scale() > 0
                    ? new ReplyConversionException(
                            value,
                            "is not a whole number",
                            "Declare double or BigDecimal, or round it in the script with math.floor")
                    : new ReplyConversionException(value, "is out of range", "Declare " + wider);
        }
    }

    private static double toDouble(Object value) {
        if (text(value).matches("[+-]?inf")) {
            return Double.parseDouble(text(value).replace("inf", "Infinity"));
        }
        BigDecimal exact = number(value);
        double near = exact.doubleValue();
        MathContext digits = new MathContext(exact.stripTrailingZeros().precision());
        if (!Double.isFinite(near) || new BigDecimal(near).round(digits).compareTo(exact) != 0) {
            throw new ReplyConversionException(value, "has more digits than a double", "Declare BigDecimal");
        }
        return near;
    }

    private static BigDecimal number(Object value) {
        try {
            return new BigDecimal(value.equals(true) ? "1" : text(value));
        } catch (NumberFormatException e) {
            throw new ReplyConversionException(value, "is not a number", "Declare String, or return a number");
        }
    }
}
