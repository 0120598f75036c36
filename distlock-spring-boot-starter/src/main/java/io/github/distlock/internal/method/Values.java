package io.github.distlock.internal.method;

import io.github.distlock.internal.Types;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;

/** The one rule by which values become keys and script arguments. */
public final class Values {
    private static final int MAX_DEPTH = 32;
    private static final int MAX_PARTS = 1_000_000;

    private static final Function<Class<?>, Boolean> HAS_TEXT =
            Types.cached(type -> ClassUtils.getMethod(type, "toString").getDeclaringClass() != Object.class);

    private Values() {}

    /** At least one key, none of them blank. */
    public static List<String> keys(@Nullable Object value, String description) {
        List<String> keys = new ArrayList<>(1);
        spread(value, keys, 0, description, part -> text(part, false, description));
        if (keys.isEmpty()) {
            throw new MissingValueException(description + " is an empty collection", null);
        }
        return keys;
    }

    /** Strings, and byte arrays as they are. */
    public static List<Object> arguments(@Nullable Object value, String description) {
        List<Object> arguments = new ArrayList<>(2);
        Function<@Nullable Object, Object> convert =
                part -> part instanceof byte[] bytes ? bytes : text(part, true, description);
        spread(value, arguments, 0, description, convert);
        return arguments;
    }

    static String text(@Nullable Object part, boolean blankAllowed, String description) {
        Object value = ObjectUtils.unwrapOptional(part);
        String text;
        if (value instanceof String string) {
            text = string;
        } else if (value == null) {
            throw new MissingValueException(description + " is null", null);
        } else if (value instanceof Enum<?> constant) {
            text = constant.name();
        } else if (value instanceof BigDecimal decimal) {
            text = decimal.toPlainString();
        } else if (value instanceof Collection<?> || value instanceof Object[]) {
            throw new IllegalArgumentException(
                    description + " is a collection. For one value for each element, write #ids.!['prefix:' + #this]");
        } else if (HAS_TEXT.apply(value.getClass())) {
            try {
                text = value.toString();
            } catch (StackOverflowError e) {
                throw new IllegalArgumentException(description + " contains itself, so its toString never ends");
            }
        } else {
            throw new IllegalArgumentException(description + " is a "
                    + value.getClass().getTypeName() + ", whose toString is Object's. Use one of its properties");
        }
        if (!blankAllowed && text.isBlank()) {
            throw new MissingValueException(description + " is blank", null);
        }
        return text;
    }

    private static <T> void spread(
            @Nullable Object value,
            List<T> parts,
            int depth,
            String description,
            Function<@Nullable Object, T> convert) {
        Assert.isTrue(
                depth <= MAX_DEPTH && parts.size() < MAX_PARTS,
                () -> description + " contains itself, is nested more than " + MAX_DEPTH + " deep, or has over "
                        + MAX_PARTS + " values");
        if (value instanceof Collection<?> collection) {
            collection.forEach(element -> spread(element, parts, depth + 1, description, convert));
        } else if (ObjectUtils.isArray(value) && !(value instanceof byte[])) {
            spread(Arrays.asList(ObjectUtils.toObjectArray(value)), parts, depth, description, convert);
        } else {
            parts.add(convert.apply(value));
        }
    }
}
