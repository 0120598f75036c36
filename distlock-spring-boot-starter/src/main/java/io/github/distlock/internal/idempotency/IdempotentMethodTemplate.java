package io.github.distlock.internal.idempotency;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.idempotency.endpoint.Listener;
import io.github.distlock.internal.idempotency.endpoint.Route;
import io.github.distlock.internal.idempotency.result.Results;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.method.MethodTemplate;
import io.github.distlock.internal.transaction.Transactions;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Carries out {@link Idempotent}. */
public record IdempotentMethodTemplate(
        IdempotentCalls calls, Results results, RecordStores stores, DefaultUnless unless, Transactions transactions)
        implements MethodTemplate<Idempotent, IdempotentSpec> {
    private static final boolean ADVISES_BODY = BodyAdvice.isApplied();

    @Override
    public IdempotentSpec describe(AnnotatedMethod method, Idempotent annotation) {
        return IdempotentSpec.read(method, annotation, this);
    }

    @Override
    public @Nullable Object execute(IdempotentSpec spec, Invocation call) {
        if (!spec.appliesTo(call)) {
            // An earlier try of this call may have left other advice.
            return proceed(call, call.args(), BodyAdvice.NONE);
        }
        spec.route().ifPresent(Route::watch);
        Listener.Delivery delivery = spec.listener().deliveryOf(call.args());
        Run.Work work = new Run.Work(
                advice -> proceed(call, delivery.watchedArgs(), advice),
                result -> Outcome.isFailure(result) || delivery.wasRejected(),
                result -> call.wasSkipped() || spec.unless().test(call, result),
                spec.participation());
        AtomicBoolean replayed = new AtomicBoolean();
        Object result = calls.execute(spec.requestOf(call, () -> replayed.set(true)), spec.store(), work);
        if (replayed.get()) {
            spec.route().ifPresent(Route::markReplay);
            delivery.acknowledge();
        }
        return result;
    }

    private static @Nullable Object proceed(Invocation call, @Nullable Object[] args, BodyAdvice advice) {
        call.attributes().put(BodyAdvice.class, advice);
        call.setSkipped(false);
        return ADVISES_BODY ? call.proceedWith(args) : advice.around(() -> call.proceedWith(args));
    }
}
