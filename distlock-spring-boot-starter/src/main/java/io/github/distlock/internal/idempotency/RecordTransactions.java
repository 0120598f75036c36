package io.github.distlock.internal.idempotency;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.jdbc.RecordTable;
import io.github.distlock.internal.jdbc.Tables;
import io.github.distlock.internal.lock.transaction.DeclaredTransaction;
import io.github.distlock.internal.lock.transaction.JdbcManagers;
import io.github.distlock.internal.lock.transaction.ManagedTransaction;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.support.DefaultTransactionDefinition;

/** Finds the transaction that one method's records go into, and gives the method one if it has none. */
final class RecordTransactions {
    private static final String FEATURE = "store = \"jdbc\"";

    private final DeclaredTransaction declared;
    private final RecordTable table;

    RecordTransactions(DeclaredTransaction declared, RecordTable table) {
        this.declared = declared;
        this.table = table;
    }

    /** Throws {@link SetupException} if the method could never have a transaction that writes. */
    void prepare(Duration ttl) {
        TransactionAttribute attribute = declared.attribute();
        if ((attribute != null && attribute.isReadOnly())
                || declared.propagates(TransactionDefinition.PROPAGATION_NOT_SUPPORTED)
                || declared.propagates(TransactionDefinition.PROPAGATION_NEVER)) {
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
        definition.setName(declared.name());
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
        manager.commit(given);
        return result;
    }

    /** Whether the method, or anything that it called, has asked for a rollback. */
    boolean isRollingBack(ManagedTransaction own) {
        return own.status().isRollbackOnly()
                || declared.status().filter(TransactionStatus::isRollbackOnly).isPresent();
    }

    private Optional<ManagedTransaction> atHand() {
        return declared.attribute() == null
                ? JdbcManagers.open().stream().findFirst()
                : declared.status().flatMap(JdbcManagers::behind);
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
