package io.github.distlock.internal.lua;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A word, number, string or symbol of Lua, and where it starts. Spaces and comments are no tokens. */
record Token(String text, int start) {
    private static final Pattern LONG_BRACKET = Pattern.compile("\\[(=*+)\\[");
    private static final Pattern SHORT =
            Pattern.compile("[A-Za-z_]\\w*+|\\.?\\d[\\d.]*+(?:[eE][+-]?)?\\w*+|\\.{2,3}|[=~<>]=|[\\s\\S]");

    /** Follows the lexer of Lua 5.1. A string or comment that is never closed runs to the end, for Redis to refuse. */
    static List<Token> split(String source) {
        List<Token> tokens = new ArrayList<>();
        Matcher bracket = LONG_BRACKET.matcher(source);
        Matcher word = SHORT.matcher(source);
        int at = 0;
        while (at < source.length()) {
            char first = source.charAt(at);
            boolean comment = source.startsWith("--", at);
            int end;
            if (bracket.region(comment ? at + 2 : at, source.length()).lookingAt()) {
                String closing = "]" + bracket.group(1) + "]";
                int found = source.indexOf(closing, bracket.end());
                end = found < 0 ? source.length() : found + closing.length();
            } else if (comment) {
                end = endOfLine(source, at);
            } else if (first == '"' || first == '\'') {
                end = endOfString(source, at);
            } else {
                word.region(at, source.length()).lookingAt();
                end = word.end();
            }
            if (!comment && !Character.isWhitespace(first)) {
                tokens.add(new Token(source.substring(at, end), at));
            }
            at = end;
        }
        return tokens;
    }

    int end() {
        return start + text.length();
    }

    static int endOfLine(String source, int from) {
        int at = from;
        while (at < source.length() && source.charAt(at) != '\n' && source.charAt(at) != '\r') {
            at++;
        }
        return at;
    }

    private static int endOfString(String source, int start) {
        int at = start + 1;
        while (at < source.length() && source.charAt(at) != source.charAt(start)) {
            at += source.charAt(at) == '\\' ? 2 : 1;
        }
        return Math.min(source.length(), at + 1);
    }
}
