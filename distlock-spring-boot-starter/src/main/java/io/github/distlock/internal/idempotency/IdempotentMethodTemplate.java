package io.github.distlock.internal.idempotency;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.idempotency.result.Results;
import io.github.distlock.internal.lock.transaction.Transactions;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.InnermostStep;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.method.MethodTemplate;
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
        return IdempotentSpec.read(method, annotation, results, stores, transactions.participation(method));
    }

    @Override
    public @Nullable Object execute(IdempotentSpec spec, Invocation call) {
        if (!spec.appliesTo(call)) {
            // Or a busy lock would be taken for that of an outer call of the same method.
            return call.proceedAndWatch(InnermostStep.NONE);
        }
        return calls.execute(
                spec.requestOf(call),
                spec.store(),
                new Work(
                        call::proceedAndWatch,
                        result -> call.wasSkipped() || spec.drops(call, result),
                        spec.participation().get()));
    }
}
