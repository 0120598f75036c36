package io.github.distlock.internal.idempotency;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.idempotency.InvalidIdempotencyKeyException;
import io.github.distlock.internal.Durations;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Types;
import io.github.distlock.internal.idempotency.endpoint.Listener;
import io.github.distlock.internal.idempotency.endpoint.Route;
import io.github.distlock.internal.idempotency.fingerprint.Fingerprint;
import io.github.distlock.internal.idempotency.fingerprint.RequestParameters;
import io.github.distlock.internal.idempotency.result.ResultForms;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.method.ValueExpression;
import io.github.distlock.internal.transaction.Participation;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.BiPredicate;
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
        BiPredicate<Invocation, @Nullable Object> unless,
        Function<Invocation, Fingerprint> fingerprint,
        Duration ttl,
        Duration waitTime,
        ResultForms forms,
        RecordStore store,
        Optional<Route> route,
        Listener listener,
        Supplier<Optional<Participation>> participation) {
    private static final Predicate<Class<?>> RESPONSE = Types.subtypesOf(
            "jakarta\\.servlet\\.ServletResponse|java\\.io\\.(OutputStream|Writer)|org\\.springframework\\.http\\.server\\..*ServerHttpResponse");

    static IdempotentSpec read(AnnotatedMethod method, Idempotent annotation, IdempotentMethodTemplate with) {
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
        Optional<Route> route = Route.of(method);
        return new IdempotentSpec(
                method.name(),
                name,
                method.expression("key", annotation.key()),
                annotation.condition().isBlank() ? null : method.expression("condition", annotation.condition()),
                unless(method, annotation.unless(), with.unless()),
                fingerprint(method, annotation.fingerprint()),
                ttl,
                method.duration("waitTime", annotation.waitTime()).orElse(Duration.ZERO),
                with.results().formsOf(method, route.orElse(null)),
                with.stores().of(method, method.text(annotation.store()), ttl),
                route,
                Listener.of(method),
                with.transactions().participation(method.method(), method.beanClass(), method.beans()));
    }

    boolean appliesTo(Invocation call) {
        return condition == null || condition.isTrue(call);
    }

    Request requestOf(Invocation call, Runnable onReplay) {
        IdempotencyOptions options = IdempotencyOptions.of(name, key.key(call, InvalidIdempotencyKeyException::new))
                .ttl(ttl)
                .waitTime(waitTime);
        return new Request(method, options, fingerprint.apply(call), forms, onReplay, listener.requeue());
    }

    private static BiPredicate<Invocation, @Nullable Object> unless(
            AnnotatedMethod method, String attribute, DefaultUnless byDefault) {
        if (attribute.isBlank()) {
            Predicate<@Nullable Object> test = byDefault.forResultsOf(method.name(), method.returnClass());
            return (call, result) -> test.test(result);
        }
        ValueExpression expression = method.resultExpression("unless", attribute);
        return (call, result) -> expression.isTrue(call.withResult(result));
    }

    private static Function<Invocation, Fingerprint> fingerprint(AnnotatedMethod method, String attribute) {
        RequestParameters parameters = new RequestParameters(method.method());
        if (attribute.isBlank()) {
            if (parameters.readsStream()) {
                throw new SetupException(
                        "the method reads a stream or its request's raw body, so a repeat with other content would get the first result",
                        "Take the content as a parameter, such as @RequestBody byte[], or set fingerprint");
            }
            return call -> parameters.fingerprintOf(call.args());
        }
        ValueExpression expression = method.expression("fingerprint", attribute);
        return call -> Fingerprint.of(parameters.userOf(call.args()), expression.value(call));
    }
}
