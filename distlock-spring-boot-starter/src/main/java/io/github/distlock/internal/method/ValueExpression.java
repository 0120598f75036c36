package io.github.distlock.internal.method;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.expression.EvaluationException;
import org.springframework.expression.spel.SpelEvaluationException;
import org.springframework.expression.spel.SpelMessage;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;
import org.springframework.util.Assert;

/** A parsed SpEL attribute. Each use evaluates it once; what the arguments contain is never evaluated. */
public final class ValueExpression {
    private static final Set<SpelMessage> OF_NULL = Set.of(
            SpelMessage.PROPERTY_OR_FIELD_NOT_READABLE_ON_NULL,
            SpelMessage.METHOD_CALL_ON_NULL_OBJECT_NOT_ALLOWED,
            SpelMessage.CANNOT_INDEX_INTO_NULL_VALUE);

    private final AnnotatedMethod method;
    private final String description;
    private final SpelExpression expression;
    private final Map<String, Integer> parameters;

    private final StandardEvaluationContext shared = new StandardEvaluationContext();

    /** What {@code #root} offers, as in {@code @Cacheable}. */
    public record Root(
            Method method,
            String methodName,
            @Nullable Object target,
            Class<?> targetClass,
            List<@Nullable Object> args) {}

    ValueExpression(
            AnnotatedMethod method, String description, SpelExpression expression, Map<String, Integer> parameters) {
        this.method = method;
        this.description = description;
        this.expression = expression;
        this.parameters = parameters;

        shared.setBeanResolver(new BeanFactoryResolver(method.beans()));
        shared.setTypeLocator(new StandardTypeLocator(method.beanClass().getClassLoader()));
        CheckedOperand.install(expression.getAST(), description);
    }

    /** One or more keys, none of them blank. */
    public List<String> keys(Invocation call) {
        return Values.keys(evaluate(call, false), description);
    }

    public String key(Invocation call) {
        List<String> keys = keys(call);
        Assert.isTrue(keys.size() == 1, () -> description + " must give one value, not " + keys.size());
        return keys.get(0);
    }

    /** As {@link #key(Invocation)}, with the caller's own exception for a key that is null or blank, or has such a part. */
    public String key(Invocation call, Function<String, RuntimeException> missing) {
        try {
            return key(call);
        } catch (MissingValueException e) {
            throw missing.apply(String.valueOf(e.getMessage()));
        }
    }

    /** Any number of strings and byte arrays. */
    public List<Object> arguments(Invocation call) {
        return Values.arguments(evaluate(call, true), description);
    }

    public boolean isTrue(Invocation call) {
        if (value(call) instanceof Boolean value) {
            return value;
        }
        throw new IllegalArgumentException(description + " must be true or false");
    }

    public @Nullable Object value(Invocation call) {
        return evaluate(call, true);
    }

    private @Nullable Object evaluate(Invocation call, boolean blankAllowed) {
        try {
            return expression.getValue(new CallContext(call, blankAllowed));
        } catch (EvaluationException e) {
            String message = description + " could not be evaluated: " + e.getSimpleMessage();
            throw e instanceof SpelEvaluationException spel && OF_NULL.contains(spel.getMessageCode())
                    ? new MissingValueException(message, e)
                    : new IllegalArgumentException(message, e);
        }
    }

    /** Reads variables straight from the arguments, and shares everything that SpEL caches. */
    final class CallContext extends StandardEvaluationContext {

        private final boolean blankAllowed;
        private final Invocation call;

        CallContext(Invocation call, boolean blankAllowed) {
            super(new Root(
                    method.method(),
                    method.method().getName(),
                    call.target(),
                    method.beanClass(),
                    Arrays.asList(call.args()).subList(0, method.method().getParameterCount())));
            this.call = call;
            this.blankAllowed = blankAllowed;
            shared.applyDelegatesTo(this);
        }

        boolean allowsBlank() {
            return blankAllowed;
        }

        @Override
        public @Nullable Object lookupVariable(String name) {
            Integer index = parameters.get(name);
            return index == null ? null : call.args()[index];
        }
    }
}
