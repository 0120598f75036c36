package io.github.distlock.internal.method;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.InlineList;

/** A call through {@code this} from one annotated method to another. */
public record SelfCall(AnnotatedMethod caller, AnnotatedMethod callee, CallsThroughThis.Site site) {
    private static final Pattern TEXT_OR_VARIABLE = Pattern.compile("'[^']*'|#(?!this\\b)(\\w+)");
    private static final Pattern GETTER = Pattern.compile("\\.(?:(?:get|is)(?=\\p{Lu}))?(\\w)(\\w*)\\(\\)");

    /**
     * Whether the caller's expression surely gives the value of the callee's, by itself or in a list. Equal texts are not enough,
     * since the caller may pass other values on.
     */
    public boolean includes(String callers, String callees) {
        if (callees.isBlank()) {
            return false;
        }
        List<String> wanted = values(callee, callees, site.arguments(), "?callee");
        return values(caller, callers, OperandStack.parametersOf(caller.method()), "?caller")
                        .containsAll(wanted)
                && site.changed().stream()
                        .map(path ->
                                Pattern.compile(Pattern.quote(path) + "\\b").asPredicate())
                        .noneMatch(changes -> wanted.stream().anyMatch(changes));
    }

    /** Each in the caller's parameters, with getters spelt as properties. */
    private static List<String> values(AnnotatedMethod method, String attribute, List<String> given, String unknown) {
        ExpressionReader reader = method.reader("an expression", attribute);
        SpelNode root = reader.parse().getAST();
        return (root instanceof InlineList
                        ? IntStream.range(0, root.getChildCount()).mapToObj(root::getChild)
                        : Stream.of(root))
                .map(node -> TEXT_OR_VARIABLE.matcher(node.toStringAST()).replaceAll(word -> {
                    int index = word.group(1) == null ? -1 : reader.indexOf(word.group(1));
                    return Matcher.quoteReplacement(
                            word.group(1) == null ? word.group() : index < 0 ? unknown : given.get(index));
                }))
                .map(text -> GETTER.matcher(text)
                        .replaceAll(name -> "." + name.group(1).toLowerCase(Locale.ROOT) + name.group(2)))
                .toList();
    }
}
