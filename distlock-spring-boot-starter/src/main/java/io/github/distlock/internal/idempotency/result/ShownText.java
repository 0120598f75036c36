package io.github.distlock.internal.idempotency.result;

import io.github.distlock.internal.Types;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells whether a text is in the JSON that the mapper has written for a result, as a name, a value or a word of one. */
final class ShownText implements BiPredicate<Object, String> {
    private static final Predicate<Class<?>> TEXT = Types.subtypesOf(
            "java\\.lang\\.CharSequence|\\[[BC]|java\\.nio\\.(ByteBuffer|file\\.Path)|java\\.net\\.UR[IL]|java\\.io\\.File");

    /** The mapper often reformats a number, so one counts as hidden only if it is as long as an account's, and the JSON has a mask. */
    private static final Pattern ACCOUNT = Pattern.compile("\\d{8,}");

    private static final Pattern MASK = Pattern.compile("[*\u2022]{2}|X{4}|x{4}");

    /** How many characters all searches may pass. After that, only a whole text counts as shown. */
    private static final long MAX_STEPS = 50_000_000;

    private final Set<String> whole = new HashSet<>();
    private final Set<String> numbers = new HashSet<>();
    private final StringBuilder all = new StringBuilder("\n");

    /** Fields mostly come in the order of the JSON, so a search goes on where the last one has ended. */
    private int from;

    private long steps;
    private boolean hasMask;

    /** @param json as a tree of maps and lists */
    ShownText(@Nullable Object json) {
        collect(json);
    }

    @Override
    public boolean test(Object value, String text) {
        if (value instanceof Number) {
            return !hasMask || !ACCOUNT.matcher(text).matches() || numbers.contains(text) || has(text);
        }
        return !TEXT.test(value.getClass()) || has(text);
    }

    private boolean has(String text) {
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
            hasMask |= MASK.matcher(text).find();
        } else if (node instanceof Number number) {
            numbers.add(number.toString());
        }
    }
}
