package io.github.distlock.internal.transaction;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.database.Database;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.AbstractTransactionStatus;
import org.springframework.transaction.support.DefaultTransactionDefinition;

/**
 * Finds the transaction that a feature's rows for one method go into, and gives the method one if it has none.
 *
 * @param feature its name in messages
 */
public record WritableTransactions(DeclaredTransaction declared, String feature) {
    /** Throws {@link SetupException} if the method's manager cannot serve. That of a bean in a child context is not known yet. */
    public void checkManager() {
        if (!declared.exists() || declared.manager().isPresent()) {
            JdbcTransaction.require(manager(), feature);
        }
    }

    /**
     * Runs the step in the transaction at hand, or else in a new one that any exception rolls back.
     *
     * @param prepare runs before a new transaction takes its connection
     */
    public <T extends @Nullable Object> T run(Consumer<Database> prepare, Function<JdbcTransaction, T> step) {
        JdbcTransaction own = atHand().orElse(null);

        if (own != null && own.transaction().isReadOnly()) {
            throw new DistlockException(
                    feature + " cannot write its record, since the caller's transaction is read-only");
        }
        if (own != null) {
            return step.apply(own);
        }
        PlatformTransactionManager manager = manager();
        JdbcTransaction.require(manager, feature);
        prepare.accept(JdbcTransaction.databaseOf(manager));
        // Not REQUIRED, which in an after-commit callback would join the transaction that has ended.
        DefaultTransactionDefinition definition =
                new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        definition.setName(declared.givenName());
        TransactionStatus given = manager.getTransaction(definition);
        T result;
        try {
            result = step.apply(JdbcTransaction.behind(given)
                    .orElseThrow(() -> new SetupException(
                            feature + " cannot reach the connection of the transaction",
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

    /** Has a transaction that {@link #run} has given roll back quietly. Any other is left alone. */
    public void rollBackIfGiven(SqlTransaction own) {
        if (own instanceof JdbcTransaction jdbc && own.transaction().name().equals(declared.givenName())) {
            jdbc.status().setRollbackOnly();
        }
    }

    /** Whether the method, or anything that it called, has asked for a rollback. */
    public boolean isRollingBack(SqlTransaction own) {
        return (own instanceof JdbcTransaction jdbc && jdbc.status().isRollbackOnly()) || isAskedToRollBack();
    }

    /** Only the method's own flag counts, since the transaction that it has joined may be one that has ended. */
    private boolean isAskedToRollBack() {
        return declared.status().orElse(null) instanceof AbstractTransactionStatus own && own.isLocalRollbackOnly();
    }

    private Optional<JdbcTransaction> atHand() {
        if (!declared.exists()) {
            Optional<JdbcTransaction> callers = JdbcTransaction.open().stream().findFirst();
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
                    feature + " cannot reach the REQUIRES_NEW transaction of " + declared.name()
                            + ", whose advice is inside distlock's",
                    "Use REQUIRED, or apply transactions in the same way as distlock: both by the bean's proxy, or both by weaving");
        }
        return own.isPresent()
                ? JdbcTransaction.behind(own.get())
                : JdbcTransaction.open().stream()
                        .filter(declared::isOnManagerOf)
                        .findFirst();
    }

    private PlatformTransactionManager manager() {
        if (declared.manager().orElse(null) instanceof PlatformTransactionManager manager) {
            return manager;
        }
        throw new SetupException(
                feature + " needs a transaction, but there is no single PlatformTransactionManager to begin it",
                "Add one, make one @Primary, or name one in the method's @Transactional");
    }
}
