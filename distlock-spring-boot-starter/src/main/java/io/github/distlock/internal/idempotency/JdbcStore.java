package io.github.distlock.internal.idempotency;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.internal.jdbc.RecordTable;
import io.github.distlock.internal.lock.transaction.DeclaredTransaction;
import io.github.distlock.internal.lock.transaction.JdbcManagers;
import io.github.distlock.internal.method.AnnotatedMethod;
import java.time.Duration;
import org.springframework.beans.factory.BeanFactory;

/** {@code store = "jdbc"}, for one method or for the template. */
final class JdbcStore implements RecordStore {
    private final RecordTable table;
    private final RecordTransactions transactions;

    private JdbcStore(RecordTable table, DeclaredTransaction declared) {
        this.table = table;
        this.transactions = new RecordTransactions(declared, table);
    }

    static RecordStore of(RecordTable table, AnnotatedMethod method, Duration ttl) {
        JdbcStore store = new JdbcStore(table, DeclaredTransaction.of(method));
        store.transactions.prepare(ttl);
        return store;
    }

    static RecordStore ofTemplate(RecordTable table, BeanFactory beans) {
        return new JdbcStore(table, DeclaredTransaction.none(beans));
    }

    @Override
    public Run newRun(Request request, Work work) {
        return new JdbcRun(request, work, table, transactions);
    }

    @Override
    public boolean has(IdempotencyOptions options) {
        return transactions.inOwn(
                options.getTtl(), own -> table.has(JdbcManagers.connectionOf(own), Records.keyOf(options)));
    }

    @Override
    public boolean forget(IdempotencyOptions options) {
        return transactions.inOwn(
                options.getTtl(),
                own -> transactions.orDoom(
                        own, options, () -> table.delete(JdbcManagers.connectionOf(own), Records.keyOf(options))));
    }
}
