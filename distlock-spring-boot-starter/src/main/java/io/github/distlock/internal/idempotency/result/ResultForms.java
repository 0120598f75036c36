package io.github.distlock.internal.idempotency.result;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.idempotency.value.Declared;
import io.github.distlock.internal.idempotency.value.Wrapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.ThrowingSupplier;

/** The two forms of one type's results. A form is used only after a copy has been read from it and compared. */
public record ResultForms(Declared type, ResultCodec codec, Supplier<Results.Mappers> mappers, AllowedClasses allowed) {
    private static final int MAX_JSON_BYTES = 1 << 20;
    private static final int MAX_FIELD_BYTES = 4 * MAX_JSON_BYTES;

    /** Throws, with the reason, if no form gives the value back. */
    public StoredResult write(@Nullable Object result) throws IOException {
        return codec.needsMapper() ? new Trial(result).choose() : new StoredResult(codec.write(result), null);
    }

    /** A record of format 2 can have both forms. Its fields then only keep an order, since JSON outlives a renamed field. */
    public @Nullable Object read(StoredResult stored) throws IOException {
        byte[] json = stored.json();
        byte[] fields = stored.fields();
        if (json != null) {
            Object value = codec.read(json);
            if (fields == null || !isReordering(json, codec.write(value))) {
                return value;
            }
        }
        return new FieldReader(allowed).read(mappers.get().plain().read(requireNonNull(fields), Object.class), type);
    }

    private static boolean isReordering(byte[] json, byte[] rewritten) {
        if (Arrays.equals(json, rewritten)) {
            return false;
        }
        byte[] sorted = json.clone();
        Arrays.sort(sorted);
        Arrays.sort(rewritten);
        return Arrays.equals(sorted, rewritten);
    }

    @Override
    public String toString() {
        return type.toString();
    }

    /** How a copy compares with the result. */
    private record Copy(boolean sameFields, JsonLikeness json) {
        boolean isEqual() {
            return sameFields && json != JsonLikeness.DIFFERENT;
        }
    }

    /** Tries the forms on one result. Any step may fail in the application's code, which rules out only what needs that step. */
    private final class Trial {
        private final Results.Mappers with = mappers.get();
        private final List<Throwable> problems = new ArrayList<>();
        private final @Nullable Object result;
        private FieldWriter writer = new FieldWriter(with.fields(), allowed);
        private @Nullable List<?> tree;
        private byte @Nullable [] body;

        Trial(@Nullable Object result) {
            this.result = result;
        }

        StoredResult choose() {
            tree = attempt(() -> treeOf(result, writer));
            if (writer.metOneShot()) {
                throw failure();
            }
            byte[] json = attempt(() -> codec.write(result));
            if (json != null && json.length > MAX_JSON_BYTES) {
                throw new UnstorableException("it is longer than " + MAX_JSON_BYTES + " bytes");
            }
            body = attempt(() -> bodyOf(result));
            if (tree == null && body != null) {
                // The mapper may have loaded what was lazy.
                writer = new FieldWriter(with.fields(), allowed);
                tree = attempt(() -> treeOf(result, writer));
            }
            Copy viaJson = json == null ? null : attempt(() -> compare(codec.read(json)));
            boolean equal = viaJson != null && viaJson.isEqual();
            boolean sameJson = viaJson != null && body != null && viaJson.json() == JsonLikeness.SAME;
            byte[] fields =
                    tree == null || (equal && sameJson && !writer.metSet()) ? null : attempt(this::checkedFields);
            if (fields == null && !equal && !sameJson) {
                throw failure();
            }
            return new StoredResult(fields == null ? json : null, fields);
        }

        private byte[] checkedFields() throws IOException {
            byte[] fields = with.plain().write(requireNonNull(tree).get(0), Object.class);
            if (fields.length > MAX_FIELD_BYTES) {
                throw new UnstorableException("its fields are longer than " + MAX_FIELD_BYTES + " bytes");
            }
            if (!compare(read(new StoredResult(null, fields))).isEqual()) {
                throw new UnstorableException(
                        "a copy from its fields differs, as it does if a getter uses an ignored field or a constructor changes its values");
            }
            return fields;
        }

        private Copy compare(@Nullable Object copy) throws IOException {
            boolean sameFields =
                    tree != null && tree.equals(attempt(() -> treeOf(copy, new FieldWriter(with.fields(), allowed))));
            return new Copy(
                    sameFields,
                    body == null
                            ? JsonLikeness.SAME
                            : JsonLikeness.of(
                                    body, bodyOf(copy), ThrowingSupplier.of(() -> bodyOf(result)), with.plain()));
        }

        /** In a list, since null is a tree too. */
        private List<?> treeOf(@Nullable Object value, FieldWriter writer) {
            return Collections.singletonList(writer.write(value, type));
        }

        /** As a web stack writes it: by its own class, where the stored JSON goes by the declared one. */
        private byte[] bodyOf(@Nullable Object value) throws IOException {
            Wrapper<?> wrapper = value == null ? null : Wrapper.of(value.getClass());
            boolean response = wrapper != null && wrapper.type().getName().equals(ResultCodec.RESPONSE);
            return with.own()
                    .write(response ? requireNonNull(wrapper).parts(requireNonNull(value)) : value, Object.class);
        }

        private <T> @Nullable T attempt(Callable<T> step) {
            try {
                return step.call();
            } catch (Exception | StackOverflowError | LinkageError e) {
                problems.add(e);
                return null;
            }
        }

        /** The reason that the fields give says more than the mapper's. */
        private UnstorableException failure() {
            UnstorableException failure = new UnstorableException(problems.stream()
                    .filter(UnstorableException.class::isInstance)
                    .map(Throwable::getMessage)
                    .findFirst()
                    .orElse("neither its JSON nor its fields can be read back"));
            problems.forEach(failure::addSuppressed);
            return failure;
        }
    }
}
