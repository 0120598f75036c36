package io.github.distlock.internal.idempotency;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Warnings;
import io.github.distlock.internal.jdbc.RowInUseException;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.transaction.DeclaredTransaction;
import io.github.distlock.internal.transaction.JdbcTransaction;
import io.github.distlock.internal.transaction.WritableTransactions;
import java.time.Duration;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.ClassUtils;

/** {@code store = "jdbc"}, for one method or for the template. */
record JdbcStore(RecordTable table, WritableTransactions transactions, Warnings warnings) implements RecordStore {
    private static final String FEATURE = "store = \"jdbc\"";

    private JdbcStore(RecordTable table, DeclaredTransaction declared) {
        this(table, new WritableTransactions(declared, FEATURE), new Warnings(JdbcStore.class));
    }

    /** Throws {@link SetupException} if the method could never have a transaction that writes. */
    static RecordStore of(RecordTable table, AnnotatedMethod method, Duration ttl) {
        DeclaredTransaction declared = DeclaredTransaction.of(method.method(), method.beanClass(), method.beans());
        if (declared.forbidsWrites()) {
            throw new SetupException(
                    FEATURE + " writes in the method's transaction, but that is read-only, NOT_SUPPORTED or NEVER",
                    "Change its @Transactional, or use store = \"redis\"");
        }
        if (new IdempotentAnnotation().isWoven() && !ClassUtils.isPresent(RecordAspect.WOVEN, null)) {
            throw new SetupException(FEATURE + " needs the starter's META-INF/aop.xml", "Have the weaver read it too");
        }
        JdbcStore store = new JdbcStore(table, declared);
        store.transactions.checkManager();
        declared.databaseAtStartUp().ifPresent(database -> table.useAtStartUp(database, ttl));
        return store;
    }

    static RecordStore ofTemplate(RecordTable table, BeanFactory beans) {
        return new JdbcStore(table, DeclaredTransaction.none(beans));
    }

    @Override
    public Run newRun(Request request, Run.Work work) {
        return new JdbcRun(request, work, this);
    }

    @Override
    public boolean has(IdempotencyOptions options) {
        return inTransaction(
                options, own -> use(own, options, () -> table.has(own.link(), RedisRecords.keyOf(options))));
    }

    @Override
    public boolean forget(IdempotencyOptions options) {
        return inTransaction(
                options,
                own -> orRollBack(
                        own,
                        options,
                        () -> use(own, options, () -> table.delete(own.link(), RedisRecords.keyOf(options)))));
    }

    <T extends @Nullable Object> T inTransaction(IdempotencyOptions options, Function<JdbcTransaction, T> step) {
        return transactions.run(database -> table.table().useAhead(database, options.getTtl()), step);
    }

    /** Runs a transaction's first statements on the table. */
    <T> T use(JdbcTransaction own, IdempotencyOptions options, Supplier<T> statements) {
        return table.table().use(own, options.getTtl(), statements);
    }

    void warn(String problem) {
        warnings.warn(transactions.declared().name(), problem);
    }

    /** Runs statements on the table. After one has failed, the database may have rolled back more than Spring knows of. */
    static <T extends @Nullable Object> T orRollBack(
            JdbcTransaction own, IdempotencyOptions options, Supplier<T> statements) {
        try {
            return statements.get();
        } catch (RuntimeException e) {
            own.setRollbackOnly();
            throw e instanceof RowInUseException ? Request.inProgress(options) : e;
        }
    }
}
