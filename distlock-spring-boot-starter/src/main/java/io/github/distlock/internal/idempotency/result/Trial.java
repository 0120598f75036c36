package io.github.distlock.internal.idempotency.result;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.idempotency.value.Classes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.util.function.ThrowingSupplier;

/**
 * Tries the forms on one result. A form is used only after a copy has been read from it and compared. Any step may fail in the
 * application's code, which rules out only what needs that step.
 */
final class Trial {
    private static final int MAX_JSON_BYTES = 1 << 20;

    private final ResultForms forms;
    private final Results.Mappers with;
    private final @Nullable Object result;
    private final List<Throwable> problems = new ArrayList<>();
    private @Nullable List<?> tree;
    private byte @Nullable [] body;

    /** How a copy compares with the result. */
    private record Copy(boolean sameFields, JsonLikeness json) {
        boolean isEqual() {
            return sameFields && json != JsonLikeness.DIFFERENT;
        }
    }

    Trial(ResultForms forms, @Nullable Object result) {
        this.forms = forms;
        this.with = forms.mappers().get();
        this.result = result;
    }

    StoredResult choose() {
        FieldWriter writer = writer((plain, text) -> true);
        tree = treeOf(result, writer);
        if (writer.metOneShot()) {
            throw failure();
        }
        byte[] json = attempt(() -> forms.codec().write(result));
        if (json != null && json.length > MAX_JSON_BYTES) {
            throw new UnstorableException("it is longer than " + MAX_JSON_BYTES + " bytes");
        }
        body = attempt(() -> jsonOf(result));
        if (tree == null && body != null) {
            // The mapper may have loaded what was lazy.
            writer = writer((plain, text) -> true);
            tree = treeOf(result, writer);
        }
        Copy viaJson = json == null ? null : attempt(() -> compare(forms.codec().read(json)));
        boolean equal = viaJson != null && viaJson.isEqual();
        boolean sameJson = viaJson != null && body != null && viaJson.json() == JsonLikeness.SAME;
        byte[] fields = null;
        if (tree != null && !(equal && sameJson && !writer.metSet())) {
            FieldWriter shown = writer(shownText());
            List<?> withoutHidden = requireNonNull(treeOf(result, shown));
            String hidden = shown.hidden();
            if (hidden == null) {
                fields = attempt(this::checkedFields);
            } else if (!equal) {
                return partial(hidden, sameJson ? json : null, withoutHidden);
            }
        } else if (tree == null && sameJson) {
            String hidden = attempt(() -> writer(shownText()).findHidden(result, forms.type()));
            if (hidden != null) {
                return partial(hidden, json, List.of());
            }
        }
        if (fields == null && !equal && !sameJson) {
            throw failure();
        }
        return new StoredResult(fields == null ? json : null, fields);
    }

    /** Where the mapper cannot write the result, it may write a copy that has no cycle and no proxy. */
    private BiPredicate<Object, String> shownText() {
        if (with.storesHidden()) {
            return (plain, text) -> true;
        }
        return new ShownText(attempt(() -> forms.treeOf(
                body != null
                        ? body
                        : jsonOf(forms.fromTree(
                                withoutCycles(requireNonNull(tree).get(0)))))));
    }

    private static @Nullable Object withoutCycles(@Nullable Object node) {
        if (node instanceof Map<?, ?> map) {
            Map<Object, @Nullable Object> copy = new HashMap<>();
            map.forEach((name, part) -> copy.put(name, withoutCycles(part)));
            return map.containsKey(FieldWriter.ANCESTOR) ? null : copy;
        }
        return node instanceof Collection<?> items
                ? items.stream().<@Nullable Object>map(Trial::withoutCycles).toList()
                : node;
    }

    /**
     * What gives a route the same body with no hidden text: the JSON, or else the other fields, or else those and the body itself.
     *
     * @param json null unless a copy from it writes the same JSON
     */
    private StoredResult partial(String hidden, byte @Nullable [] json, List<?> withoutHidden) {
        if (!forms.isOnlyShown() || body == null) {
            throw new UnstorableException("the mapper masks or does not write the text in " + hidden
                    + ". Have it write that, mark it as ignored, or set distlock.idempotency.store-hidden-fields");
        }
        byte[] fields = attempt(() -> {
            List<@Nullable Object> parts = new ArrayList<>();
            if (json == null) {
                parts.add(withoutHidden.get(0));
                Object standIn = forms.fromTree(forms.treeOf(with.plain().write(parts.get(0), Object.class)));
                Copy copy = attempt(() -> compare(standIn));
                if (copy == null || copy.json() != JsonLikeness.SAME) {
                    parts.add(new String(with.own().write(ResultForms.bodyOf(result), Object.class), UTF_8));
                }
            }
            return with.plain().write(Map.of(StoredResult.PARTIAL, parts), Object.class);
        });
        if (fields == null) {
            throw failure();
        }
        return new StoredResult(json, fields);
    }

    private byte[] checkedFields() throws IOException {
        byte[] fields = with.plain().write(requireNonNull(tree).get(0), Object.class);
        if (!compare(forms.fromTree(forms.treeOf(fields))).isEqual()) {
            throw new UnstorableException(
                    "a copy from its fields differs, as it does if a getter uses an ignored field or a constructor changes its values");
        }
        return fields;
    }

    private Copy compare(@Nullable Object copy) throws IOException {
        boolean sameFields = tree != null && tree.equals(treeOf(copy, writer((plain, text) -> true)));
        return new Copy(
                sameFields,
                body == null
                        ? JsonLikeness.SAME
                        : JsonLikeness.of(body, jsonOf(copy), ThrowingSupplier.of(() -> jsonOf(result)), with.plain()));
    }

    private FieldWriter writer(BiPredicate<Object, String> isShown) {
        return new FieldWriter(with.fields(), forms.allowed(), isShown);
    }

    /** In a list, since null is a tree too. */
    private @Nullable List<?> treeOf(@Nullable Object value, FieldWriter writer) {
        return attempt(() -> Collections.singletonList(writer.write(value, forms.type())));
    }

    /** As a web stack writes it: by its own class, where the stored JSON goes by the declared one. */
    private byte[] jsonOf(@Nullable Object value) throws IOException {
        List<@Nullable Object> parts = ResultForms.partsOf(value);
        return with.own().write(parts.size() > 1 ? parts : Classes.unboxed(value), Object.class);
    }

    private <T> @Nullable T attempt(Callable<T> step) {
        try {
            return step.call();
        } catch (Exception | StackOverflowError | LinkageError e) {
            problems.add(e);
            return null;
        }
    }

    /** Our own reason says more than the mapper's, which may have wrapped it. */
    private UnstorableException failure() {
        UnstorableException failure = new UnstorableException(problems.stream()
                .map(NestedExceptionUtils::getMostSpecificCause)
                .filter(UnstorableException.class::isInstance)
                .map(Throwable::getMessage)
                .findFirst()
                .orElse("neither its JSON nor its fields can be read back"));
        problems.forEach(failure::addSuppressed);
        return failure;
    }
}
