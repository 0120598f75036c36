package io.github.distlock.internal.idempotency.fingerprint;

import io.github.distlock.internal.Digests;
import io.github.distlock.internal.method.Values;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.InputStreamResource;
import org.springframework.core.io.InputStreamSource;
import org.springframework.util.Assert;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/** The digest that records of format 1 are compared by. It must stay as it is, faults included; {@link Digest} has none of them. */
final class Format1Digest {
    private static final int MAX_DEPTH = 64;

    private final Set<Object> path = Collections.newSetFromMap(new IdentityHashMap<>());

    private int values;

    private Format1Digest() {}

    static String of(@Nullable Object value) {
        return new Format1Digest().digest(value);
    }

    private String digest(@Nullable Object given) {
        Object value = ObjectUtils.unwrapOptional(given);
        if (value == null) {
            return "null";
        }
        if (!path.add(value)) {
            return "cycle";
        }
        Assert.isTrue(
                path.size() <= MAX_DEPTH, "The arguments are nested too deeply for a fingerprint. Set fingerprint");
        Digest.checkCount(++values);
        String digest = Digests.of(parts(value).toList());
        path.remove(value);
        return digest;
    }

    @SuppressWarnings("JavaUtilDate") // The SQL subclasses of Date refuse toInstant().
    private Stream<?> parts(Object value) {
        if (value instanceof byte[] bytes) {
            return Stream.of("bytes", bytes);
        }
        if (value instanceof Map<?, ?> map) {
            return named(
                    "map",
                    map.entrySet().stream()
                            .map(entry -> digest(entry.getKey()) + "=" + digest(entry.getValue()))
                            .sorted());
        }
        if (value instanceof Set<?> set) {
            return named("set", set.stream().map(this::digest).sorted());
        }
        if (value instanceof Collection<?> || value.getClass().isArray()) {
            return named(
                    "list",
                    (value instanceof Collection<?> items
                                    ? items.stream()
                                    : Arrays.stream(ObjectUtils.toObjectArray(value)))
                            .map(this::digest));
        }
        if (value instanceof InputStreamSource upload && !(value instanceof InputStreamResource)) {
            return Stream.of("bytes", Digests.Streamed.of(upload));
        }
        if (value instanceof Enum<?> || value.getClass().getName().startsWith("java")) {
            Object plain = value instanceof BigDecimal decimal
                    ? decimal.stripTrailingZeros().toString()
                    : value instanceof Date date ? (Object) date.getTime() : value;
            return Stream.of(
                    "text", Values.arguments(plain, "A part of the fingerprint").get(0));
        }
        return named("fields", fields(value).sorted());
    }

    /** Null fields are left out, so that adding an optional field to a request keeps its old fingerprints. */
    private Stream<String> fields(Object value) {
        Stream.Builder<String> fields = Stream.builder();
        ReflectionUtils.doWithFields(
                value.getClass(),
                field -> {
                    ReflectionUtils.makeAccessible(field);
                    Object content = field.get(value);
                    if (content != null) {
                        fields.add(field.getName() + "=" + digest(content));
                    }
                },
                field -> (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0 && !field.isSynthetic());
        return fields.build();
    }

    private static Stream<String> named(String kind, Stream<String> parts) {
        return Stream.concat(Stream.of(kind), parts);
    }
}
