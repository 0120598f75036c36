package io.github.distlock.internal.idempotency;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Warnings;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.Expression;
import org.springframework.expression.ExpressionException;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.ClassUtils;

/** {@code distlock.idempotency.unless}. It serves results of every type, so one that it does not fit is kept. */
public final class DefaultUnless {
    private static final String SETTING = "distlock.idempotency.unless";
    private static final Pattern RESULT = Pattern.compile("#result\\b");

    private final @Nullable Expression expression;
    private final Warnings warnings = new Warnings(DefaultUnless.class);

    public DefaultUnless(@Nullable String text) {
        if (text != null && !RESULT.matcher(text).find()) {
            throw new SetupException(
                    SETTING + " is '" + text + "', which does not use #result",
                    "In YAML, put it in quotes, since # begins a comment");
        }
        try {
            this.expression = text == null ? null : new SpelExpressionParser().parseExpression(text);
        } catch (ExpressionException e) {
            throw new SetupException(SETTING + " cannot be parsed: " + e.getMessage(), "Correct the expression", e);
        }
    }

    /** @param type what the method or the template's call declares. There is nothing to ask of {@code void} */
    Predicate<@Nullable Object> forResultsOf(String method, Class<?> type) {
        Expression test = expression;
        if (test == null || ClassUtils.isVoidType(type)) {
            return result -> false;
        }
        return result -> {
            EvaluationContext context = new StandardEvaluationContext();
            context.setVariable("result", result);
            try {
                return Boolean.TRUE.equals(test.getValue(context, Boolean.class));
            } catch (ExpressionException e) {
                warnings.warn(
                        method, "has a result that " + SETTING + " does not fit, and so is kept: " + e.getMessage());
                return false;
            }
        };
    }
}
