package io.github.distlock.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.JdbcLink;
import io.github.distlock.internal.database.Link;
import java.sql.Connection;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.JdbcTransactionObjectSupport;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** A transaction of a JDBC or JPA manager, with its connection. Only its own thread uses this. */
public record JdbcTransaction(
        Transaction transaction,
        PlatformTransactionManager manager,
        DefaultTransactionStatus status,
        @Nullable Object resource)
        implements SqlTransaction {
    /** Those that a write on this thread may be part of, innermost first. */
    public static List<JdbcTransaction> open() {
        return ThreadTransaction.all()
                .filter(ThreadTransaction::isOpen)
                .flatMap(each -> each.jdbc().stream())
                .toList();
    }

    /** False for any other manager, such as JTA's or a message broker's. */
    static boolean serves(Object manager) {
        Object source = TransactionManagers.sourceOf(manager);
        return source instanceof DataSource || PersistenceContext.hasDatabase(manager);
    }

    /** Where a transaction of a manager that it {@link #serves} would go now. */
    static Database databaseOf(Object manager) {
        return databaseOf(
                manager, TransactionSynchronizationManager.getResource(TransactionManagers.sourceOf(manager)));
    }

    /** Throws for a manager that a feature cannot do with. */
    static void require(Object manager, String feature) {
        if (!serves(manager)) {
            throw new SetupException(
                    feature + " cannot use the connection of a "
                            + manager.getClass().getSimpleName(),
                    "Use a JdbcTransactionManager or a JpaTransactionManager");
        }
    }

    /** The open transaction that a status is, or has joined. */
    static Optional<JdbcTransaction> behind(TransactionStatus part) {
        ConnectionHolder holder = holderOf(part);
        return open().stream()
                .filter(each -> each.status == part || (holder != null && holderOf(each.status) == holder))
                .findFirst();
    }

    /** The transaction of a manager that distlock has not found. One of the same kind stands in for that. */
    static Optional<JdbcTransaction> ofUnknownManager(Transaction transaction) {
        for (Object key :
                List.copyOf(TransactionSynchronizationManager.getResourceMap().keySet())) {
            PlatformTransactionManager manager = key instanceof DataSource source
                    ? new DataSourceTransactionManager(source)
                    : PersistenceContext.managerFor(key);
            if (manager != null
                    && serves(manager)
                    && ThreadTransaction.openOn(key).isEmpty()
                    && joinIfOpen(manager) instanceof DefaultTransactionStatus status) {
                return Optional.of(new JdbcTransaction(
                        transaction, manager, status, TransactionSynchronizationManager.getResource(key)));
            }
        }
        return Optional.empty();
    }

    @Override
    public Database database() {
        return databaseOf(manager, resource);
    }

    @Override
    public Link link() {
        return new JdbcLink(connection());
    }

    public Connection connection() {
        ConnectionHolder holder = holderOf(status);
        Connection connection = holder == null ? PersistenceContext.connectionOf(resource) : holder.getConnection();
        if (connection == null) {
            throw new SetupException(
                    "The JpaTransactionManager does not show its JDBC connection",
                    "Give it the JpaDialect of your JPA provider");
        }
        return connection;
    }

    @Override
    public void beforeNextStatement(Runnable step) {
        ConnectionHolder holder = holderOf(status);
        if (holder != null && database().routesLate() && LazyConnectionGate.isUnused(holder.getConnection())) {
            transaction
                    .attributes()
                    .get(LazyConnectionGate.class, () -> new LazyConnectionGate(this, holder))
                    .add(step);
        } else {
            step.run();
        }
    }

    @Override
    public void flush() {
        status.flush();
    }

    @Override
    public void setRollbackOnly() {
        TransactionStatus joined = joinIfOpen(manager);
        if (joined != null) {
            joined.setRollbackOnly();
            manager.rollback(joined);
        }
    }

    private static Database databaseOf(Object manager, @Nullable Object resource) {
        return TransactionManagers.sourceOf(manager) instanceof DataSource source
                ? SourceDatabase.of(source)
                : requireNonNull(PersistenceContext.databaseOf(manager, resource));
    }

    private static @Nullable TransactionStatus joinIfOpen(PlatformTransactionManager manager) {
        try {
            return manager.getTransaction(
                    new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_MANDATORY));
        } catch (IllegalTransactionStateException none) {
            return null;
        }
    }

    private static @Nullable ConnectionHolder holderOf(TransactionStatus part) {
        return part instanceof DefaultTransactionStatus status
                        && status.hasTransaction()
                        && status.getTransaction() instanceof JdbcTransactionObjectSupport jdbc
                        && jdbc.hasConnectionHolder()
                ? jdbc.getConnectionHolder()
                : null;
    }
}
