package io.github.distlock.internal.lua;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** How a script uses KEYS or ARGV at constant indexes, directly or through a local that it has set to one. */
final class Inputs {
    private static final String FAILS_ON_NIL = "+|-|*|/|%|^|..|<|>|<=|>=";

    private final LuaText text;
    private final Table table;
    private final List<Use> uses = new ArrayList<>();
    private final int expected;

    /** Each with the attribute that fills it. */
    enum Table {
        KEYS("keys"),
        ARGV("args");

        private final String attribute;

        Table(String attribute) {
            this.attribute = attribute;
        }
    }

    private enum Kind {
        /** The script provides for nil, as in {@code ARGV[3] or 60}. */
        TESTED,
        PLAIN,
        /** Each run comes here, and cannot go on with nil. */
        NEEDED
    }

    private record Use(int index, int token, Kind kind) {}

    /** What a local or an index stands for, and whether it does so in each run. */
    private record Value(int index, boolean certain) {}

    /** The tokens of a value, from the first to the last. */
    private record Span(int from, int to) {}

    Inputs(LuaText text, Table table) {
        this.text = text;
        this.table = table;
        scan();
        this.expected = findExpected();
    }

    /** The highest index of those that it expects without which no call can succeed. */
    int needed() {
        return indexes(Kind.NEEDED).filter(index -> index <= expected).max().orElse(0);
    }

    /** The highest index that it uses below the first one that it tests. All are optional if it asks for the table's length. */
    int expected() {
        return expected;
    }

    private int findExpected() {
        if (IntStream.range(0, text.size()).anyMatch(i -> text.is(i, "#", table.name()))) {
            return 0;
        }
        int firstOptional = indexes(Kind.TESTED).min().orElse(Integer.MAX_VALUE);
        return uses.stream()
                .mapToInt(Use::index)
                .filter(index -> index < firstOptional)
                .max()
                .orElse(0);
    }

    /** Advice for a script that has met a nil, if it uses a value at this line that the call does not give. */
    Optional<String> missedAt(int line, int given) {
        return uses.stream()
                .filter(use -> use.index() > given && use.kind() != Kind.TESTED && text.lineOf(use.token()) == line)
                .findFirst()
                .map(use -> lack(use.index(), given) + ". " + fix());
    }

    /** The same, if the call does not give a value that the script expects at any line. */
    Optional<String> missed(int given) {
        return Optional.of(expected).filter(index -> index > given).map(index -> lack(index, given) + ". " + fix());
    }

    String lack(int index, int given) {
        return "uses " + table + "[" + index + "], but " + table.attribute + " gives " + given;
    }

    String fix() {
        return "Add to " + table.attribute + ", or give the value a default in the script with 'or'";
    }

    private IntStream indexes(Kind kind) {
        return uses.stream().filter(use -> use.kind() == kind).mapToInt(Use::index);
    }

    private void scan() {
        BitSet reached = text.alwaysReached();
        Map<String, Value> locals = new HashMap<>();
        boolean untouched = true;
        Map<Integer, String> declared = new HashMap<>();
        for (int i = 0; i < text.size(); i++) {
            if (text.is(i, "local")) {
                declare(i + 1, declared);
            }
            boolean field = text.is(i - 1, ".|:");
            boolean indexed = !field
                    && text.is(i, table.name(), "[")
                    && text.is(i + 3, "]")
                    && text.word(i + 2).matches("\\d{1,9}");
            int last = indexed ? i + 3 : i;
            Value value = indexed
                    ? new Value(Integer.parseInt(text.word(i + 2)), untouched)
                    : field ? null : locals.get(text.word(i));
            if (value == null) {
                untouched &= !text.is(i, table.name()) || text.is(i - 1, "#");
            } else if (isAssigned(last) || text.is(i - 1, "function")) {
                uses.add(new Use(value.index(), i, Kind.TESTED));
                locals.remove(text.word(i));
                untouched &= !indexed;
            } else {
                Span span = widened(new Span(i, last));
                Value here = new Value(value.index(), value.certain() && reached.get(i));
                uses.add(new Use(value.index(), i, kindOf(span, here.certain())));
                if (ends(span) && declared.containsKey(span.from())) {
                    locals.put(declared.get(span.from()), here);
                } else if (ends(span) && span.from() > 1 && text.is(span.from() - 1, "=")) {
                    locals.put(text.word(span.from() - 2), new Value(value.index(), false));
                }
            }
        }
    }

    /** Adds each name of {@code local a, b = x, y} under the first token of its value. */
    private void declare(int firstName, Map<Integer, String> declared) {
        int sign = firstName + 1;
        while (text.is(sign, ",")) {
            sign += 2;
        }
        int name = firstName;
        for (int at = sign;
                text.is(sign, "=") && name < sign && at < text.size() && !text.is(at, "local|function|return|for");
                at++) {
            if (at == sign || (text.is(at, ",") && text.opening(at) == text.opening(sign))) {
                declared.put(at + 1, text.word(name));
                name += 2;
            }
        }
    }

    /** With the brackets and the {@code tonumber} around it, which leave nil as it is. */
    private Span widened(Span span) {
        boolean converted = text.is(span.from() - 2, "tonumber");
        return text.is(span.from() - 1, "(")
                        && text.is(span.to() + 1, ")")
                        && (converted || text.startsAValue(span.from() - 1))
                ? widened(new Span(span.from() - (converted ? 2 : 1), span.to() + 1))
                : span;
    }

    private Kind kindOf(Span span, boolean certain) {
        int before = span.from() - 1;
        int after = span.to() + 1;
        if (text.is(after, "or|and")
                || text.is(before, "not")
                || text.is(before - 1, "type", "(")
                || (text.is(before, "if|elseif|while|and|or") && text.is(after, "then|do"))
                || (text.is(after, "==|~=") && isLiteral(after + 1))
                || (text.is(before, "==|~=") && isLiteral(before - 1))) {
            return Kind.TESTED;
        }
        boolean failsOnNil = text.is(before, FAILS_ON_NIL + "|#")
                || text.is(after, FAILS_ON_NIL + "|:|.|[")
                || (text.is(before, "(|,")
                        && text.is(after, ",|)")
                        && text.is(text.opening(span.from()) - 3, "redis|server", ".", "call", "("));
        boolean isTheReply = text.is(before, "return") && after == text.size();
        return certain && (failsOnNil || isTheReply) ? Kind.NEEDED : Kind.PLAIN;
    }

    /** Whether nothing after it belongs to the same value. */
    private boolean ends(Span span) {
        return text.word(span.to() + 1).matches("[,;]|(?!and$|or$)\\w*");
    }

    /** As the first two in {@code a, ARGV[2], t.c = 1, 2, 3}. */
    private boolean isAssigned(int last) {
        int at = last + 1;
        while (text.is(last + 1, ",") && (text.is(at, ",|.|[|]") || text.is(at - 1, ",|.|["))) {
            at++;
        }
        return text.is(at, "=");
    }

    private boolean isLiteral(int token) {
        return token >= 0 && text.word(token).matches("(?s)nil|['\"\\d].*");
    }
}
