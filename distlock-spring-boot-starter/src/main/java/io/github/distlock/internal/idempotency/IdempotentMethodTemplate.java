package io.github.distlock.internal.idempotency;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.idempotency.result.Results;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.method.MethodTemplate;
import io.github.distlock.internal.transaction.Transactions;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Carries out {@link Idempotent}. */
public record IdempotentMethodTemplate(
        IdempotentCalls calls, Results results, RecordStores stores, Transactions transactions)
        implements MethodTemplate<Idempotent, IdempotentSpec> {
    @Override
    public IdempotentSpec describe(AnnotatedMethod method, Idempotent annotation) {
        return IdempotentSpec.read(method, annotation, results, stores, transactions);
    }

    @Override
    public @Nullable Object execute(IdempotentSpec spec, Invocation call) {

        Function<BodyAdvice, @Nullable Object> body = advice -> {
            call.attributes().put(BodyAdvice.class, advice);
            call.setSkipped(false);
            return call.proceed();
        };
        if (!spec.appliesTo(call)) {
            return body.apply(BodyAdvice.NONE); // An earlier try of this call may have left other advice.
        }
        Predicate<@Nullable Object> drops = result -> call.wasSkipped() || spec.drops(call, result);
        return calls.execute(
                spec.requestOf(call),
                spec.store(),
                new Run.Work(body, drops, spec.participation().get()));
    }
}
