package io.github.distlock.internal.lua;

import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The commands that a user's script can run, as far as its text shows.
 *
 * @param names null if it may run any, as when it computes a name or passes {@code redis.call} around
 * @param anyCase whether it may spell a name with small letters
 * @param repliesUsed those whose reply it may use
 */
record CommandUse(@Nullable Set<String> names, boolean anyCase, Set<String> repliesUsed) {

    private static final String COMPUTED = "*";
    private static final CommandUse ANY = new CommandUse(null, true, Set.of(COMPUTED));

    static CommandUse of(LuaText text) {
        Set<String> names = new HashSet<>();
        Set<String> repliesUsed = new HashSet<>();
        Set<String> aliases = new HashSet<>();
        boolean anyCase = false;
        for (int i = 0; i < text.size(); i++) {
            boolean api = text.is(i, "redis|server");
            if (text.is(i, "_G|getfenv|load|loadstring|setresp|set_repl") || (api && !text.is(i + 1, "."))) {
                return ANY;
            }
            int bracket = api && text.is(i + 2, "call|pcall")
                    ? i + 3
                    : aliases.contains(text.word(i)) && !text.is(i - 1, ".") ? i + 1 : -1;
            if (bracket < 0) {
                continue;
            }
            if (api && declaresAnAlias(text, i)) {
                aliases.add(text.word(i - 2));
                continue;
            }
            String literal = text.word(bracket + 1);
            if (!text.is(bracket, "(")) {
                return ANY;
            }
            String name = literal.matches("(['\"])[\\w.]+\\1") && text.is(bracket + 2, ",|)")
                    ? literal.substring(1, literal.length() - 1).toUpperCase(Locale.ROOT)
                    : COMPUTED;
            names.add(name);
            anyCase |= !literal.contains(name);
            if (text.startsAValue(i)) {
                repliesUsed.add(name);
            }
        }
        boolean computes = names.contains(COMPUTED);
        return new CommandUse(computes ? null : names, anyCase || computes, repliesUsed);
    }

    boolean mayRun(String command) {
        return names == null || names.contains(command);
    }

    boolean mayUseReplyOf(String command) {
        return repliesUsed.contains(COMPUTED) || repliesUsed.contains(command);
    }

    boolean staysWithin(Set<String> commands) {
        return names != null && commands.containsAll(names);
    }

    /** As in {@code local call = redis.call}. */
    private static boolean declaresAnAlias(LuaText text, int api) {
        return text.is(api - 3, "local")
                && text.is(api - 1, "=")
                && text.word(api + 3).matches(";|\\w+");
    }
}
