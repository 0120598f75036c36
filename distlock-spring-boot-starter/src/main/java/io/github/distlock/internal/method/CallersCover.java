package io.github.distlock.internal.method;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockType;
import java.lang.annotation.Annotation;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.InlineList;

/**
 * Tells whether a call through {@code this} is harmless, because the caller's own annotation does all that the callee's would. Equal
 * expressions are not enough for that, since the caller may pass other values on.
 */
record CallersCover(AnnotatedMethod caller, AnnotatedMethod callee, CallsThroughThis.Site site) {

    private static final Pattern TEXT_OR_VARIABLE = Pattern.compile("'[^']*'|#(?!this\\b)(\\w+)");
    private static final Pattern GETTER = Pattern.compile("\\.(?:(?:get|is)(?=\\p{Lu}))?(\\w)(\\w*)\\(\\)");

    boolean isComplete(Class<? extends Annotation> annotation) {
        Annotation outer = AnnotatedElementUtils.getMergedAnnotation(caller.method(), annotation);
        Annotation inner = AnnotatedMethod.annotationOf(callee.method(), annotation);
        if (outer instanceof DistributedLock held && inner instanceof DistributedLock wanted) {
            boolean alone = held.type() != LockType.READ && held.permits().equals("1");
            return (alone || (held.type() == wanted.type() && held.permits().equals(wanted.permits())))
                    && held.store().equals(wanted.store())
                    && (held.fenced() || !wanted.fenced())
                    && (wanted.minHoldTime().isBlank() || held.minHoldTime().equals(wanted.minHoldTime()))
                    && (callee.returnKind() == ReturnKind.VALUE || callee.returnKind() == caller.returnKind())
                    && includes(held.key(), wanted.key())
                    && (held.condition().isBlank() || includes(held.condition(), wanted.condition()));
        }
        return outer instanceof Idempotent held
                && inner instanceof Idempotent wanted
                && held.name().equals(wanted.name())
                && held.store().equals(wanted.store())
                && includes(held.key(), wanted.key())
                && (held.condition().isBlank() || includes(held.condition(), wanted.condition()));
    }

    /** Whether the caller's expression surely gives the value of the callee's, by itself or in a list. */
    private boolean includes(String callers, String callees) {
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
