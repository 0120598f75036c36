package io.github.distlock.internal.idempotency;

import static java.util.Objects.requireNonNull;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.idempotency.endpoint.Requeue;
import io.github.distlock.internal.idempotency.fingerprint.Fingerprint;
import io.github.distlock.internal.idempotency.result.ResultForms;
import io.github.distlock.internal.idempotency.result.Results;
import io.github.distlock.internal.transaction.Transactions;
import java.lang.reflect.Type;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/** The template, on the same steps as the annotation. */
public record DefaultIdempotencyTemplate(
        IdempotentCalls calls, Results results, RecordStores stores, DefaultUnless byDefault, Transactions transactions)
        implements IdempotencyTemplate {
    @Override
    public <T extends @Nullable Object> T execute(IdempotencyOptions options, Class<T> type, Supplier<T> work) {
        return run(options, requireNonNull(type, "type"), work);
    }

    @Override
    public <T extends @Nullable Object> T execute(
            IdempotencyOptions options, ParameterizedTypeReference<T> type, Supplier<T> work) {
        return run(options, type.getType(), work);
    }

    @Override
    public boolean forget(IdempotencyOptions options) {
        return calls.forget(options, stores.of(options));
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // The result is null only if the first one was.
    private <T extends @Nullable Object> T run(IdempotencyOptions options, Type type, Supplier<T> work) {
        Object given = options.getFingerprint();
        Predicate<@Nullable Object> unless = (Predicate<@Nullable Object>) options.getUnless();
        ResultForms forms = results.formsOf(type, work.getClass());
        Request request =
                new Request(Telemetry.TEMPLATE, options, Fingerprint.ofTemplate(given), forms, () -> {}, Requeue.NEVER);
        Run.Work first = new Run.Work(
                advice -> advice.around(work::get),
                Outcome::isFailure,
                unless == null
                        ? byDefault.forResultsOf(
                                Telemetry.TEMPLATE, forms.type().raw())
                        : unless,
                transactions::participation);
        return (T) calls.execute(request, stores.of(options), first);
    }
}
