package io.github.distlock.internal.idempotency;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.internal.transaction.Transaction;
import java.util.List;

/** Where a call's record has the last word. Redis has the key's lock and a record in any case. */
interface RecordStore {
    RecordStore REDIS = Run::new;

    /** The callers are the transactions that are open before the call. */
    Run newRun(Request request, Run.Work work, List<Transaction> callers);

    /** Whether it has a completed record beside the one in Redis. */
    default boolean has(IdempotencyOptions options) {
        return false;
    }

    /** Deletes that record, and tells whether there was one. */
    default boolean forget(IdempotencyOptions options) {
        return false;
    }
}
