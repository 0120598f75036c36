package io.github.distlock.internal.transaction;

import io.github.distlock.internal.SetupException;
import java.sql.Connection;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.JdbcTransactionObjectSupport;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.DefaultTransactionStatus;

/** A transaction of a JDBC or JPA manager, with its connection. Only its own thread uses this. */
public record JdbcTransaction(
        Transaction transaction,
        PlatformTransactionManager manager,
        DefaultTransactionStatus status,
        DataSource source) {
    /** Those that a write on this thread may be part of, innermost first. */
    public static List<JdbcTransaction> open() {
        return matching(ThreadTransaction::isOpen);
    }

    /** Those of this thread that have not begun to end, suspended ones included. */
    public static List<JdbcTransaction> active() {
        return matching(ThreadTransaction::isActive);
    }

    /** Empty for any other manager, such as JTA's or a message broker's. */
    static Optional<DataSource> sourceOf(Object manager) {
        return Optional.ofNullable(
                manager instanceof DataSourceTransactionManager jdbc
                        ? jdbc.getDataSource()
                        : PersistenceContext.dataSourceOf(manager));
    }

    /** As {@link #sourceOf}, for a feature that cannot do without it. */
    static DataSource requireSource(Object manager, String feature) {
        return sourceOf(manager)
                .orElseThrow(() -> new SetupException(
                        feature + " cannot use the connection of a "
                                + manager.getClass().getSimpleName(),
                        "Use a JdbcTransactionManager, or a JpaTransactionManager that has a DataSource"));
    }

    /** The open transaction that a status is, or has joined. */
    static Optional<JdbcTransaction> behind(TransactionStatus part) {
        ConnectionHolder holder = holderOf(part);
        return open().stream()
                .filter(each -> holder != null && holderOf(each.status) == holder)
                .findFirst();
    }

    public Connection connection() {
        ConnectionHolder holder = holderOf(status);
        if (holder == null) {
            throw new SetupException(
                    "The JpaTransactionManager does not show its JDBC connection",
                    "Give it the JpaDialect of your JPA provider");
        }
        return holder.getConnection();
    }

    /** Has JPA write what is pending. */
    public void flush() {
        status.flush();
    }

    /** Makes its commit fail, as a {@code @Transactional} method does that joins it and throws. */
    public void setRollbackOnly() {
        TransactionStatus joined =
                manager.getTransaction(new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_MANDATORY));
        joined.setRollbackOnly();
        manager.rollback(joined);
    }

    private static List<JdbcTransaction> matching(Predicate<ThreadTransaction> fits) {
        return ThreadTransaction.all()
                .filter(fits)
                .flatMap(each -> each.jdbc().stream())
                .toList();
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
