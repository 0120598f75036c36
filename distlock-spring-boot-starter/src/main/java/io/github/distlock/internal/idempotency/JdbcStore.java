package io.github.distlock.internal.idempotency;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.Link;
import io.github.distlock.internal.jdbc.RowInUseException;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.transaction.CallersDatabase;
import io.github.distlock.internal.transaction.CallersDatabases;
import io.github.distlock.internal.transaction.DeclaredTransaction;
import io.github.distlock.internal.transaction.Participation;
import io.github.distlock.internal.transaction.SqlTransaction;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.WritableTransactions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/**
 * Records in the database, for one method or for the template.
 *
 * @param givesTransaction true for {@code jdbc}. With {@code auto}, a call in an application that has no database stays in Redis
 */
record JdbcStore(
        RecordTable table, CallersDatabases databases, WritableTransactions transactions, boolean givesTransaction)
        implements RecordStore {
    private static final String FEATURE = "store = \"jdbc\"";

    private JdbcStore(RecordTable table, DeclaredTransaction declared, BeanFactory beans, boolean givesTransaction) {
        this(
                table,
                beans.getBean(CallersDatabases.class),
                new WritableTransactions(declared, FEATURE),
                givesTransaction);
    }

    /** Throws {@link SetupException} if the method must have a transaction that writes, and never could. */
    static RecordStore of(RecordTable table, AnnotatedMethod method, Duration ttl, boolean givesTransaction) {
        DeclaredTransaction declared = DeclaredTransaction.of(method.method(), method.beanClass(), method.beans());
        JdbcStore store = new JdbcStore(table, declared, method.beans(), givesTransaction);
        if (givesTransaction) {
            if (declared.forbidsWrites()) {
                throw new SetupException(
                        FEATURE + " writes in the method's transaction, but that is read-only, NOT_SUPPORTED or NEVER",
                        "Change its @Transactional, or use store = \"auto\"");
            }
            if (!BodyAdvice.isApplied()) {
                throw new SetupException(
                        FEATURE + " needs the starter's META-INF/aop.xml", "Have the weaver read it too");
            }
            store.transactions.checkManager();
        }
        DeclaredTransaction writer = declared.forbidsWrites() ? DeclaredTransaction.none(method.beans()) : declared;
        if (writer.isOnJdbc()) {
            writer.databaseAtStartUp().ifPresent(database -> table.useAtStartUp(database, ttl));
        }
        return store;
    }

    static RecordStore ofTemplate(RecordTable table, BeanFactory beans, boolean givesTransaction) {
        return new JdbcStore(table, DeclaredTransaction.none(beans), beans, givesTransaction);
    }

    @Override
    public Run newRun(Request request, Run.Work work, List<Transaction> callers) {
        return givesTransaction || databases.exist() || transactions.declared().isOnJdbc()
                ? new JdbcRun(request, work, callers, this)
                : new Run(request, work, callers);
    }

    @Override
    public boolean has(IdempotencyOptions options) {
        return onCallersDatabase(options, link -> table.has(link, RedisRecords.keyOf(options)));
    }

    @Override
    public boolean forget(IdempotencyOptions options) {
        return onCallersDatabase(options, link -> table.delete(link, RedisRecords.keyOf(options)));
    }

    /** Runs the step in the transaction at hand, or else in a new one. */
    <T extends @Nullable Object> T inTransaction(IdempotencyOptions options, Function<Participation, T> step) {
        return transactions.run(
                database -> table.table().useAhead(database, options.getTtl()),
                own -> step.apply(new Participation(
                        own.transaction(), transactions.declared().exists())));
    }

    /** Runs statements in the application's transaction. After one has failed, the database may have rolled back more than Spring knows of. */
    <T> T use(SqlTransaction own, IdempotencyOptions options, Function<Link, T> statements) {
        try {
            return table.table().use(own, options.getTtl(), () -> statements.apply(own.link()));
        } catch (RuntimeException e) {
            own.setRollbackOnly();
            throw e instanceof RowInUseException ? Request.inProgress(options) : e;
        }
    }

    /** Runs statements in a transaction of their own. */
    <T> T connect(Database database, IdempotencyOptions options, Function<Link, T> statements) {
        List<T> result = new ArrayList<>(1);
        try {
            databases.connect(
                    database,
                    link -> link.withoutReadLocks(() -> result.add(
                            table.table().useOwn(database, link, options.getTtl(), () -> statements.apply(link)))));
        } catch (RowInUseException e) {
            throw Request.inProgress(options);
        }
        return result.get(0);
    }

    /**
     * Where a record goes that no transaction takes. Empty if the data source has no route yet, since the body chooses its tenant.
     *
     * @param unused a transaction that has not chosen its connection yet, if there is one
     */
    Optional<Database> databaseFor(@Nullable SqlTransaction unused) {
        try {
            return (unused == null ? databases.byDefault() : Optional.of(unused.database())).map(Database::target);
        } catch (SetupException noChoice) {
            throw noChoice;
        } catch (RuntimeException noRoute) {
            return Optional.empty();
        }
    }

    private boolean onCallersDatabase(IdempotencyOptions options, Function<Link, Boolean> statement) {
        if (givesTransaction) {
            transactions.checkManager();
        }
        SqlTransaction open = databases.now().map(CallersDatabase::transaction).orElse(null);
        return open != null
                ? use(open, options, statement)
                : databaseFor(null)
                        .map(database -> connect(database, options, statement))
                        .orElse(false);
    }
}
