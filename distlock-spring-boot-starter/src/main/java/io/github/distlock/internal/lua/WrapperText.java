package io.github.distlock.internal.lua;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toUnmodifiableSet;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Our Lua around users' scripts, cut down to what one script needs. Redis keeps a copy for each script, in text and
 * compiled. Comments and indents go, and so do these paragraphs, each of which must be one whole statement:
 *
 * <ul>
 *   <li>{@code if command [[A B]] then}, unless the script may run one of them. It then becomes a test of {@code name}.
 *   <li>{@code if __flag then}, unless that flag is set.
 *   <li>{@code local function f}, unless the text that stays mentions it.
 * </ul>
 */
final class WrapperText {

    private static final Pattern FOR_COMMANDS = Pattern.compile("if command \\[\\[([A-Z\\s]+)]] then");
    private static final Pattern FOR_FLAG = Pattern.compile("\\s*if (__\\w+) then");
    private static final Pattern NAME = Pattern.compile("__\\w+");
    private static final Pattern FUNCTION = Pattern.compile("(?s)( *)local function (\\w+).*\\n\\1end");

    private final List<String> paragraphs;
    private final Set<String> commands;

    WrapperText(String source) {
        this.paragraphs = Stream.of(source.replace("\r", "").split("\n\n"))
                .map(paragraph ->
                        paragraph.replaceAll("(?m)^ *--.*\n?| --.*", "").stripTrailing())
                .toList();
        this.commands = FOR_COMMANDS
                .matcher(source)
                .results()
                .flatMap(match -> words(match.group(1)))
                .collect(toUnmodifiableSet());
    }

    /** The commands that have a paragraph. */
    Set<String> commands() {
        return commands;
    }

    /** @param constants the flags and numbers, whose values take the place of their names */
    String cutTo(Predicate<String> mayRun, Map<String, ?> constants) {
        StringBuilder kept = new StringBuilder();
        // From the end, since a Lua function is used only after it is declared.
        for (int i = paragraphs.size() - 1; i >= 0; i--) {
            String paragraph = paragraphs.get(i);
            Matcher command = FOR_COMMANDS.matcher(paragraph);
            Matcher flag = FOR_FLAG.matcher(paragraph);
            Matcher function = FUNCTION.matcher(paragraph);
            if (command.find()) {
                String test = words(command.group(1))
                        .filter(mayRun)
                        .map(name -> "name == '" + name + "'")
                        .collect(joining(" or "));
                paragraph = test.isEmpty() ? "" : command.replaceFirst("if " + test + " then");
            } else if ((flag.lookingAt() && Boolean.FALSE.equals(constants.get(flag.group(1))))
                    || (function.matches() && kept.indexOf(function.group(2)) < 0)) {
                paragraph = "";
            }
            kept.insert(0, paragraph.lines().map(line -> line.strip() + "\n").collect(joining()));
        }
        return NAME.matcher(kept).replaceAll(name -> Objects.toString(constants.get(name.group()), name.group()));
    }

    private static Stream<String> words(String text) {
        return Stream.of(text.strip().split("\\s+"));
    }
}
