package io.github.distlock.internal.idempotency.result;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.idempotency.value.Declared;
import io.github.distlock.internal.idempotency.value.Wrapper;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.CollectionUtils;

/**
 * The forms in which one type's results are stored.
 *
 * @param audience null unless the method is a route
 */
public record ResultForms(
        Declared type,
        ResultCodec codec,
        Supplier<Results.Mappers> mappers,
        AllowedClasses allowed,
        @Nullable Audience audience) {

    /** Throws, with the reason, if no form gives the value back. */
    public StoredResult write(@Nullable Object result) throws IOException {
        if (audience != null && audience.hasBeenAnswered()) {
            throw new UnstorableException(
                    "the route has written to the response itself. Return a ResponseEntity instead");
        }
        return codec.needsMapper() ? new Trial(this, result).choose() : new StoredResult(codec.write(result), null);
    }

    /** A record of format 2 can have both forms. Its fields then only keep an order, since JSON outlives a renamed field. */
    public @Nullable Object read(StoredResult stored) throws IOException {
        if (stored.isPartial()) {
            return readPartial(stored);
        }
        byte[] json = stored.json();
        byte[] fields = stored.fields();
        if (json != null) {
            Object value = codec.read(json);
            byte[] rewritten = codec.write(value);
            if (fields == null || !isReordering(json, rewritten)) {
                return checked(value, json, rewritten);
            }
        }
        return fromTree(treeOf(requireNonNull(fields)));
    }

    /** Whether a repeat needs no more than the same JSON. */
    boolean isOnlyShown() {
        return audience != null && audience.seesOnlyJson();
    }

    @Nullable
    Object fromTree(@Nullable Object tree) {
        return new FieldReader(mappers.get().fields(), allowed).read(tree, type);
    }

    @Nullable
    Object treeOf(byte[] json) throws IOException {
        return mappers.get().plain().read(json, Object.class);
    }

    /** The status, the headers and the body of a {@code ResponseEntity}, or else just the value. */
    static List<@Nullable Object> partsOf(@Nullable Object value) {
        Wrapper<?> wrapper = value == null ? null : Wrapper.of(value.getClass());
        return wrapper != null && wrapper.type().getName().equals(ResultCodec.RESPONSE)
                ? wrapper.parts(requireNonNull(value))
                : Collections.singletonList(value);
    }

    static @Nullable Object bodyOf(@Nullable Object value) {
        return CollectionUtils.lastElement(partsOf(value));
    }

    private @Nullable Object readPartial(StoredResult stored) throws IOException {
        if (!isOnlyShown()) {
            throw new UnstorableException("its hidden text was not stored");
        }
        byte[] json = stored.json();
        if (json != null) {
            Object value = codec.read(json);
            return checked(value, json, codec.write(value));
        }
        Map<?, ?> partial = (Map<?, ?>) requireNonNull(treeOf(requireNonNull(stored.fields())));
        List<?> parts = (List<?>) requireNonNull(partial.get(StoredResult.PARTIAL));
        Object copy = fromTree(parts.get(0));
        if (parts.size() > 1 && !requireNonNull(audience).show(requireNonNull(bodyOf(copy)), (String) parts.get(1))) {
            throw new UnstorableException("its hidden text was not stored, and only Spring MVC can repeat its JSON");
        }
        return copy;
    }

    private @Nullable Object checked(@Nullable Object value, byte[] json, byte[] rewritten) throws IOException {
        if (value != null && !Arrays.equals(json, rewritten)) {
            new Renames(mappers.get().own())
                    .check(bodyOf(value), treeOf(codec.jsonIn(json)), treeOf(codec.jsonIn(rewritten)));
        }
        return value;
    }

    private static boolean isReordering(byte[] json, byte[] rewritten) {
        return !Arrays.equals(json, rewritten) && Arrays.equals(sorted(json), sorted(rewritten));
    }

    private static byte[] sorted(byte[] bytes) {
        byte[] copy = bytes.clone();
        Arrays.sort(copy);
        return copy;
    }

    @Override
    public String toString() {
        return type.toString();
    }
}
