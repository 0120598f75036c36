package io.github.distlock.internal.idempotency;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.idempotency.fingerprint.Fingerprint;
import io.github.distlock.internal.idempotency.result.Results;
import io.github.distlock.internal.transaction.Transactions;
import java.lang.reflect.Type;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/** The template, on the same steps as the annotation. */
public final class DefaultIdempotencyTemplate implements IdempotencyTemplate {

    private final IdempotentCalls calls;
    private final Results results;
    private final RecordStores stores;
    private final Transactions transactions;

    public DefaultIdempotencyTemplate(
            IdempotentCalls calls, Results results, RecordStores stores, Transactions transactions) {
        this.calls = calls;
        this.results = results;
        this.stores = stores;
        this.transactions = transactions;
    }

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
        Request request = new Request(
                Telemetry.TEMPLATE,
                options,
                Fingerprint.of(requireNonNullElse(given, List.of())),
                given != null,
                results.formsOf(type, work.getClass()));
        return (T) calls.execute(
                request,
                stores.of(options),
                new Work(
                        step -> step.around(work::get),
                        result -> unless != null && unless.test(result),
                        transactions.participation()));
    }
}
