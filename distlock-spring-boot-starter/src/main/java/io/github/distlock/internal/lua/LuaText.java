package io.github.distlock.internal.lua;

import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The text of a user's script, and what its tokens tell. No change that it makes moves a line. */
final class LuaText {
    static final String STEP = " __steps = __steps - 1 if __steps < 0 then __halt() end ";

    private static final Pattern LINE_BREAK = Pattern.compile("\r\n|\n\r|\r|\n");

    private final String text;
    private final List<Token> tokens;
    private final int[] openings;

    LuaText(String text) {
        this.text = text;
        this.tokens = Token.split(text);
        this.openings = new int[tokens.size()];
        int open = -1;
        for (int i = 0; i < openings.length; i++) {
            openings[i] = open;
            switch (word(i)) {
                case "(", "{", "[" -> open = i;
                case ")", "}", "]" -> open = open < 0 ? open : openings[open];
                default -> {}
            }
        }
    }

    String text() {
        return text;
    }

    int lines() {
        return lineAt(text.length());
    }

    /** The number of its tokens. */
    int size() {
        return tokens.size();
    }

    /** Blank beyond the last token. */
    String word(int index) {
        return index < tokens.size() ? tokens.get(index).text() : "";
    }

    boolean mentions(String word) {
        return tokens.stream().anyMatch(token -> token.text().equals(word));
    }

    /**
     * The text with a step counted in each loop body and function. A returned command is put in brackets, since a tail
     * call would take its line off the stack.
     */
    String withSteps() {
        Map<Integer, String> insertions = new TreeMap<>();
        for (int i = 0; i < tokens.size(); i++) {
            if (is(i, "do|repeat")) {
                insertions.merge(tokens.get(i).end(), STEP, String::concat);
            } else if (is(i, "function")) {
                insertions.merge(tokens.get(closingBracket(i)).end(), STEP, String::concat);
            } else if (is(i, "return", "redis|server", ".", "call|pcall|error_reply", "(")) {
                int close = closingBracket(i);
                if (close + 1 == tokens.size() || is(close + 1, "end|else|elseif|until|;")) {
                    insertions.merge(tokens.get(i + 1).start(), "(", String::concat);
                    insertions.merge(tokens.get(close).end(), ")", String::concat);
                }
            }
        }
        StringBuilder changed = new StringBuilder();
        int copied = 0;
        for (Map.Entry<Integer, String> insertion : insertions.entrySet()) {
            changed.append(text, copied, insertion.getKey()).append(insertion.getValue());
            copied = insertion.getKey();
        }
        return changed.append(text, copied, text.length()).toString();
    }

    /** The line of an {@code end} that closes no block, and so would close the function that the text is put in. */
    OptionalInt strayEnd() {
        int depth = 0;
        for (int i = 0; i < tokens.size(); i++) {
            depth += is(i, "do|if|function|repeat") ? 1 : is(i, "end|until") ? -1 : 0;
            if (depth < 0) {
                return OptionalInt.of(lineOf(i));
            }
        }
        return OptionalInt.empty();
    }

    /** False where a statement starts, or a bracket opens a call. */
    boolean startsAValue(int index) {
        return is(index - 1, "=|(|,|{|[|+|-|*|/|%|^|#|..|<|>|<=|>=|==|~=|return|and|or|not|if|elseif|while|until|in")
                || (is(index - 1, ";") && is(opening(index), "{"));
    }

    /** The innermost bracket that is open at this token, or -1. */
    private int opening(int index) {
        return openings[index];
    }

    private int lineOf(int index) {
        return lineAt(tokens.get(index).start());
    }

    /** Whether the tokens from this index on are these, each a choice of texts. */
    boolean is(int index, String... choices) {
        for (int i = 0; i < choices.length; i++) {
            if (index < 0
                    || index + i >= tokens.size()
                    || !("|" + choices[i] + "|")
                            .contains("|" + tokens.get(index + i).text() + "|")) {
                return false;
            }
        }
        return true;
    }

    /** The bracket that closes the next one to open, or the last token. */
    private int closingBracket(int from) {
        int depth = 0;
        for (int i = from; i < tokens.size(); i++) {
            if (is(i, "(")) {
                depth++;
            } else if (is(i, ")") && --depth == 0) {
                return i;
            }
        }
        return tokens.size() - 1;
    }

    private int lineAt(int offset) {
        return (int) LINE_BREAK.matcher(text).region(0, offset).results().count() + 1;
    }
}
