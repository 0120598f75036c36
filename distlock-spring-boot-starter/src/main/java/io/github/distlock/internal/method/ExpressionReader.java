package io.github.distlock.internal.method;

import io.github.distlock.internal.SetupException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;

/** Parses one SpEL attribute, and refuses what would go wrong, or quietly mean something else, at the first call. */
final class ExpressionReader {
    private static final SpelExpressionParser PARSER = new SpelExpressionParser();
    private static final ParameterNameDiscoverer NAMES = new DefaultParameterNameDiscoverer();

    private final AnnotatedMethod method;
    private final String attribute;
    private final String text;
    private final Map<String, Integer> parameters = new HashMap<>();
    private final @Nullable String @Nullable [] names;

    ExpressionReader(AnnotatedMethod method, String attribute, String text) {
        this.method = method;
        this.attribute = attribute;
        this.text = text;
        this.names = NAMES.getParameterNames(method.method());
        for (int i = 0; i < method.method().getParameterCount(); i++) {
            parameters.putIfAbsent("p" + i, i);
            parameters.putIfAbsent("a" + i, i);
            // A suspend function's last parameter, its continuation, has no name.
            if (names != null && i < names.length) {
                parameters.put(names[i], i);
            }
        }
    }

    /** Lets it use {@code #result}, which {@link Invocation#withResult} puts after the arguments. */
    ExpressionReader withResult() {
        parameters.put("result", method.method().getParameterCount());
        return this;
    }

    /** The parameter that a variable names, or -1. */
    int indexOf(String variable) {
        return parameters.getOrDefault(variable, -1);
    }

    SpelExpression parse() {
        if (text.isEmpty()) {
            throw new SetupException(attribute + " is blank", "Write an expression such as \"'order:' + #id\"");
        }
        try {
            return PARSER.parseRaw(text);
        } catch (ParseException | IllegalStateException e) {
            throw notSpel(e);
        }
    }

    ValueExpression read() {
        SpelExpression expression = parse();
        check(expression.getAST(), false);
        return new ValueExpression(method, attribute + " \"" + text + "\" of " + method.name(), expression, parameters);
    }

    /** @param hasSubject whether a bare name here is a member of some value, as after a dot or in a projection */
    private void check(SpelNode node, boolean hasSubject) {
        if (!hasSubject && (node instanceof PropertyOrFieldReference || node instanceof MethodReference)) {
            throw notSpel(null);
        }
        if (node instanceof VariableReference) {
            checkVariable(node.toStringAST().substring(1));
        }
        if (node instanceof BeanReference) {
            String bean = node.toStringAST().replaceAll("^[@&]'?|'$", "");
            if (!method.beans().containsBean(bean)) {
                throw refuse("names the bean '" + bean + "', which does not exist", "Correct the name", null);
            }
        }
        for (int i = 0; i < node.getChildCount(); i++) {
            boolean member = (node instanceof CompoundExpression && i > 0) || (node instanceof InlineMap && i % 2 == 0);
            check(node.getChild(i), hasSubject || member);
        }
    }

    private void checkVariable(String name) {
        if (parameters.containsKey(name) || name.equals("root") || name.equals("this")) {
            return;
        }
        if (names == null && method.method().getParameterCount() > 0) {
            throw refuse(
                    "uses #" + name + ", but the class has no parameter names",
                    "Compile with -parameters, or write #p0, #p1 and so on",
                    null);
        }
        throw refuse("uses #" + name + ", which is not a parameter", "Use one of " + Arrays.toString(names), null);
    }

    private SetupException notSpel(@Nullable Throwable cause) {
        if (text.contains("#{")) {
            String spelling = ("'" + text.replaceAll("#\\{\\s*#?([^}]*?)\\s*}", "' + #$1 + '") + "'")
                    .replace("'' + ", "")
                    .replace(" + ''", "");
            return refuse("is a #{...} template, but must be plain SpEL", "Write \"" + spelling + "\"", cause);
        }
        String fix = text.contains("'") || text.contains("#")
                ? "Quote plain text and put # before a parameter, as in \"'order:' + #id\""
                : "Write \"'" + text + "'\" for the text itself, or \"#" + text + "\" for a parameter";
        return refuse(cause == null ? "has bare text, but must be SpEL" : "is not valid SpEL", fix, cause);
    }

    private SetupException refuse(String problem, String fix, @Nullable Throwable cause) {
        return new SetupException(attribute + " \"" + text + "\" " + problem, fix, cause);
    }
}
