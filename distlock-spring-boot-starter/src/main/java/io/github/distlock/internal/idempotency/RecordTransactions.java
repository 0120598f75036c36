package io.github.distlock.internal.idempotency;

import io.github.distlock.DistlockException;
import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Warnings;
import io.github.distlock.internal.jdbc.RecordTable;
import io.github.distlock.internal.jdbc.RowInUseException;
import io.github.distlock.internal.jdbc.Tables;
import io.github.distlock.internal.lock.transaction.DeclaredTransaction;
import io.github.distlock.internal.lock.transaction.JdbcManagers;
import io.github.distlock.internal.lock.transaction.ManagedTransaction;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.support.AbstractTransactionStatus;
import org.springframework.transaction.support.DefaultTransactionDefinition;

/** Finds the transaction that one method's records go into, and gives the method one if it has none. */
final class RecordTransactions {
    private static final String FEATURE = "store = \"jdbc\"";

    private final DeclaredTransaction declared;
    private final RecordTable table;
    private final Warnings warnings = new Warnings(RecordTransactions.class);

    RecordTransactions(DeclaredTransaction declared, RecordTable table) {
        this.declared = declared;
        this.table = table;
    }

    /** Throws {@link SetupException} if the method could never have a transaction that writes. */
    void prepare(Duration ttl) {
        TransactionAttribute attribute = declared.attribute();
        if ((attribute != null && attribute.isReadOnly()) || declared.refusesTransactions()) {
            throw new SetupException(
                    FEATURE + " writes in the method's transaction, but that is read-only, NOT_SUPPORTED or NEVER",
                    "Change its @Transactional, or use store = \"redis\"");
        }
        // The manager of a bean in a child context is found only when the method runs.
        if (attribute == null || declared.manager().isPresent()) {
            DataSource source = JdbcManagers.requireSource(manager(), FEATURE);
            Tables.atStartUp(() -> table.use(source, ttl));
        }
    }

    /** Runs the step in the transaction at hand, or else in a new one that any exception rolls back. */
    <T extends @Nullable Object> T inOwn(Duration ttl, Function<ManagedTransaction, T> step) {
        ManagedTransaction own = atHand().orElse(null);
        PlatformTransactionManager manager = own == null ? manager() : own.manager();
        if (own != null && own.status().isReadOnly()) {
            throw new DistlockException(
                    FEATURE + " cannot write its record, since the caller's transaction is read-only");
        }
        table.use(JdbcManagers.requireSource(manager, FEATURE), ttl);
        if (own != null) {
            return step.apply(own);
        }
        // Not REQUIRED, which in an after-commit callback would join the transaction that has ended.
        DefaultTransactionDefinition definition =
                new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        definition.setName(declared.givenName());
        TransactionStatus given = manager.getTransaction(definition);
        T result;
        try {
            result = step.apply(JdbcManagers.behind(given)
                    .orElseThrow(() -> new SetupException(
                            FEATURE + " cannot reach the connection of the transaction",
                            "Make its manager a bean, and with JPA give that the JpaDialect of your provider")));
        } catch (Throwable failure) {
            try {
                manager.rollback(given);
            } catch (RuntimeException e) {
                failure.addSuppressed(e);
            }
            throw failure;
        }
        if (isAskedToRollBack()) {
            given.setRollbackOnly();
        }
        manager.commit(given);
        return result;
    }

    /** Runs statements on the table. After one has failed, the database may have rolled back more than Spring knows of. */
    <T extends @Nullable Object> T orDoom(ManagedTransaction own, IdempotencyOptions options, Supplier<T> statements) {
        try {
            return statements.get();
        } catch (RuntimeException e) {
            own.doom();
            throw e instanceof RowInUseException ? Request.inProgress(options) : e;
        }
    }

    /** Whether the method, or anything that it called, has asked for a rollback. */
    boolean isRollingBack(ManagedTransaction own) {
        return own.status().isRollbackOnly() || isAskedToRollBack();
    }

    void warn(String problem) {
        warnings.warn(declared.name(), problem);
    }

    /** Only the method's own flag counts, since the transaction that it has joined may be one that has ended. */
    private boolean isAskedToRollBack() {
        return declared.status().orElse(null) instanceof AbstractTransactionStatus own && own.isLocalRollbackOnly();
    }

    private Optional<ManagedTransaction> atHand() {
        if (declared.attribute() == null) {
            Optional<ManagedTransaction> callers = JdbcManagers.open().stream().findFirst();
            if (!declared.isTemplate()
                    && callers.filter(open -> !declared.isOnManagerOf(open)).isPresent()) {
                throw new SetupException(
                        declared.name()
                                + " has no @Transactional, so its record would go to its caller's database. That is not the default one, so a repeat might not find it",
                        "Name the manager in a @Transactional");
            }
            return callers;
        }
        Optional<TransactionStatus> own = declared.status();
        if (own.isEmpty() && declared.propagates(TransactionDefinition.PROPAGATION_REQUIRES_NEW)) {
            throw new SetupException(
                    FEATURE + " cannot reach the REQUIRES_NEW transaction of " + declared.name()
                            + ", whose advice is inside distlock's",
                    "Use REQUIRED, or apply transactions in the same way as distlock: both by the bean's proxy, or both by weaving");
        }
        return own.isPresent()
                ? JdbcManagers.behind(own.get())
                : JdbcManagers.open().stream().filter(declared::isOnManagerOf).findFirst();
    }

    private PlatformTransactionManager manager() {
        if (declared.manager().orElse(null) instanceof PlatformTransactionManager manager) {
            return manager;
        }
        throw new SetupException(
                FEATURE + " needs a transaction, but there is no single PlatformTransactionManager to begin it",
                "Add one, make one @Primary, or name one in the method's @Transactional");
    }
}
