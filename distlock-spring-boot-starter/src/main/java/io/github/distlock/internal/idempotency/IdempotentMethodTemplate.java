package io.github.distlock.internal.idempotency;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.idempotency.result.Results;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.method.MethodTemplate;
import io.github.distlock.internal.transaction.Transactions;
import org.jspecify.annotations.Nullable;

/** Carries out {@link Idempotent}. */
public final class IdempotentMethodTemplate implements MethodTemplate<Idempotent, IdempotentSpec> {

    private final IdempotentCalls calls;
    private final Results results;
    private final RecordStores stores;
    private final Transactions transactions;

    public IdempotentMethodTemplate(
            IdempotentCalls calls, Results results, RecordStores stores, Transactions transactions) {
        this.calls = calls;
        this.results = results;
        this.stores = stores;
        this.transactions = transactions;
    }

    @Override
    public IdempotentSpec describe(AnnotatedMethod method, Idempotent annotation) {
        return IdempotentSpec.read(
                method,
                annotation,
                results,
                stores,
                transactions.participation(method.method(), method.beanClass(), method.beans()));
    }

    @Override
    public @Nullable Object execute(IdempotentSpec spec, Invocation call) {
        if (!spec.appliesTo(call)) {
            return call.proceed();
        }
        return calls.execute(
                spec.requestOf(call),
                spec.store(),
                new Work(
                        advice -> {
                            call.attributes().put(BodyAdvice.class, advice);
                            call.setSkipped(false);
                            return call.proceed();
                        },
                        result -> call.wasSkipped() || spec.drops(call, result),
                        spec.participation().get()));
    }
}
