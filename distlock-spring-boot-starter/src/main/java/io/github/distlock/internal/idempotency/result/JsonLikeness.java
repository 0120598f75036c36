package io.github.distlock.internal.idempotency.result;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** How closely a copy's JSON, and so its HTTP body, follows that of the result. */
enum JsonLikeness {
    SAME,
    REORDERED,
    DIFFERENT;

    /**
     * @param again the result's JSON once more, written after the copy's. What differs from the first, such as a getter for
     *     the time, differs without any copy and does not count
     */
    static JsonLikeness of(byte[] first, byte[] copy, Supplier<byte[]> again, Json plain) throws IOException {
        if (Arrays.equals(first, copy)) {
            return SAME;
        }
        List<Leaf> expected = leaves(first, plain);
        List<Leaf> actual = leaves(copy, plain);
        Set<Leaf> steady = new HashSet<>(leaves(again.get(), plain));
        Set<String> changing = expected.stream()
                .filter(leaf -> !steady.contains(leaf))
                .map(Leaf::path)
                .collect(Collectors.toSet());
        Predicate<Leaf> ignored = leaf -> changing.contains(leaf.path());
        expected.removeIf(ignored);
        actual.removeIf(ignored);
        return expected.equals(actual) ? SAME : counts(expected).equals(counts(actual)) ? REORDERED : DIFFERENT;
    }

    private record Leaf(String path, @Nullable Object value) {}

    private static List<Leaf> leaves(byte[] json, Json plain) throws IOException {
        List<Leaf> leaves = new ArrayList<>();
        collect("", plain.read(json, Object.class), leaves);
        return leaves;
    }

    private static void collect(String path, @Nullable Object node, List<Leaf> leaves) {
        if (node instanceof Map<?, ?> map) {
            // A mapper writes this property for a proxy, though the entity has none.
            map.remove("hibernateLazyInitializer");
        }
        if (node instanceof Map<?, ?> map && !map.isEmpty()) {
            map.forEach((name, value) -> collect(path + "/" + name, value, leaves));
        } else if (node instanceof List<?> list && !list.isEmpty()) {
            list.forEach(item -> collect(path + "[]", item, leaves));
        } else {
            leaves.add(new Leaf(path, node));
        }
    }

    private static Map<Leaf, Long> counts(List<Leaf> leaves) {
        return leaves.stream().collect(Collectors.groupingBy(leaf -> leaf, Collectors.counting()));
    }
}
