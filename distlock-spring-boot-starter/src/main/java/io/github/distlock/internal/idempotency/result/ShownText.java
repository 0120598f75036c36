package io.github.distlock.internal.idempotency.result;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Tells whether a text is in the JSON that the mapper has written for a result, as a name, a value or a word of one. */
final class ShownText implements Predicate<String> {
    /** How many characters all searches may pass. After that, only a whole text counts as shown. */
    private static final long MAX_STEPS = 50_000_000;

    private final Set<String> whole = new HashSet<>();
    private final StringBuilder all = new StringBuilder("\n");

    /** Fields mostly come in the order of the JSON, so a search goes on where the last one has ended. */
    private int from;

    private long steps;

    /** @param json as a tree of maps and lists */
    ShownText(@Nullable Object json) {
        collect(json);
    }

    @Override
    public boolean test(String text) {
        return text.isEmpty() || whole.contains(text) || findWord(text, from) || findWord(text, 0);
    }

    private boolean findWord(String text, int start) {
        if (steps > MAX_STEPS) {
            return false;
        }
        for (int at = all.indexOf(text, Math.max(start, 1)); at >= 0; at = all.indexOf(text, at + 1)) {
            int end = at + text.length();
            if (end < all.length() && isBorder(all.charAt(at - 1)) && isBorder(all.charAt(end))) {
                steps += end - start;
                from = end;
                return true;
            }
        }
        steps += all.length() - start;
        return false;
    }

    private static boolean isBorder(char next) {
        return !Character.isLetterOrDigit(next);
    }

    private void collect(@Nullable Object node) {
        if (node instanceof Map<?, ?> map) {
            map.forEach((name, value) -> {
                collect(name);
                collect(value);
            });
        } else if (node instanceof List<?> list) {
            list.forEach(this::collect);
        } else if (node instanceof String text && whole.add(text)) {
            all.append(text).append('\n');
        }
    }
}
