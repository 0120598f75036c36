package io.github.distlock.internal.idempotency;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.idempotency.InvalidIdempotencyKeyException;
import io.github.distlock.internal.Durations;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Types;
import io.github.distlock.internal.idempotency.fingerprint.Fingerprint;
import io.github.distlock.internal.idempotency.fingerprint.RequestParameters;
import io.github.distlock.internal.idempotency.result.ResultForms;
import io.github.distlock.internal.idempotency.result.Results;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.method.ValueExpression;
import io.github.distlock.internal.transaction.Participation;
import io.github.distlock.internal.transaction.Transactions;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What {@link Idempotent} says of one method.
 *
 * @param fingerprint picks what must be equal in a repeat
 */
record IdempotentSpec(
        String method,
        String name,
        ValueExpression key,
        @Nullable ValueExpression condition,
        @Nullable ValueExpression unless,
        Function<Invocation, Fingerprint> fingerprint,
        Duration ttl,
        Duration waitTime,
        ResultForms forms,
        RecordStore store,
        Supplier<Participation> participation) {
    private static final Predicate<Class<?>> RESPONSE = Types.subtypesOf(
            "jakarta\\.servlet\\.ServletResponse|java\\.io\\.(OutputStream|Writer)|org\\.springframework\\.http\\.server\\..*ServerHttpResponse");

    static IdempotentSpec read(
            AnnotatedMethod method,
            Idempotent annotation,
            Results results,
            RecordStores stores,
            Transactions transactions) {
        if (method.isSuspending()) {
            throw new SetupException(
                    "the result of a suspend function cannot be stored",
                    "Annotate the blocking function that does the work, or give that to the template");
        }
        String name = method.text(annotation.name());
        if (name.isEmpty()) {
            throw new SetupException("name is blank", "Name the operation, as in name = \"pay\"");
        }
        Arrays.stream(method.method().getParameterTypes()).filter(RESPONSE).forEach(type -> {
            throw new SetupException(
                    "a repeat would get nothing of what the method writes to its " + type.getSimpleName(),
                    "Return a ResponseEntity instead");
        });
        Duration ttl = Durations.positive(
                "ttl", method.duration("ttl", annotation.ttl()).orElse(Duration.ZERO));
        return new IdempotentSpec(
                method.name(),
                name,
                method.expression("key", annotation.key()),
                annotation.condition().isBlank() ? null : method.expression("condition", annotation.condition()),
                annotation.unless().isBlank() ? null : method.resultExpression("unless", annotation.unless()),
                fingerprint(method, annotation.fingerprint()),
                ttl,
                method.duration("waitTime", annotation.waitTime()).orElse(Duration.ZERO),
                results.formsOf(method),
                stores.of(method, method.text(annotation.store()), ttl),
                transactions.participation(method.method(), method.beanClass(), method.beans()));
    }

    boolean appliesTo(Invocation call) {
        return condition == null || condition.isTrue(call);
    }

    Request requestOf(Invocation call) {
        IdempotencyOptions options = IdempotencyOptions.of(name, key.key(call, InvalidIdempotencyKeyException::new))
                .ttl(ttl)
                .waitTime(waitTime);
        return new Request(method, options, fingerprint.apply(call), true, forms);
    }

    boolean drops(Invocation call, @Nullable Object result) {
        return unless != null && unless.isTrue(call.withResult(result));
    }

    private static Function<Invocation, Fingerprint> fingerprint(AnnotatedMethod method, String attribute) {
        if (attribute.isBlank()) {
            RequestParameters parameters = new RequestParameters(method.method());
            return call -> parameters.fingerprintOf(call.args());
        }
        ValueExpression expression = method.expression("fingerprint", attribute);
        return call -> Fingerprint.of(expression.value(call));
    }
}
