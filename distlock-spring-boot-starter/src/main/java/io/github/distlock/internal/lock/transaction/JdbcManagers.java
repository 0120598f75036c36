package io.github.distlock.internal.lock.transaction;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.jpa.Jpa;
import java.sql.Connection;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.JdbcTransactionObjectSupport;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.DefaultTransactionStatus;

/** The managers whose transactions have a JDBC connection that distlock can use. This needs spring-jdbc. */
public final class JdbcManagers {
    private JdbcManagers() {}

    /** Empty for any other manager, such as JTA's or a message broker's. */
    public static Optional<DataSource> sourceOf(Object manager) {
        return Optional.ofNullable(
                manager instanceof DataSourceTransactionManager jdbc
                        ? jdbc.getDataSource()
                        : Jpa.dataSourceOf(manager));
    }

    /** As {@link #sourceOf}, for a feature that cannot do without it. */
    public static DataSource requireSource(Object manager, String feature) {
        return sourceOf(manager)
                .orElseThrow(() -> new SetupException(
                        feature + " cannot use the connection of a "
                                + manager.getClass().getSimpleName(),
                        "Use a JdbcTransactionManager, or a JpaTransactionManager that has a DataSource"));
    }

    /** The thread's open transactions that have a data source, innermost first. */
    public static List<ManagedTransaction> open() {
        return ManagedTransaction.open().stream()
                .filter(each -> sourceOf(each.manager()).isPresent())
                .toList();
    }

    /** The open transaction that a status is, or has joined. */
    public static Optional<ManagedTransaction> behind(TransactionStatus part) {
        ConnectionHolder holder = part instanceof DefaultTransactionStatus status && status.hasTransaction()
                ? holderOf(status.getTransaction())
                : null;
        return holder == null
                ? Optional.empty()
                : open().stream()
                        .filter(each -> holderOf(each.resources()) == holder)
                        .findFirst();
    }

    public static Connection connectionOf(ManagedTransaction transaction) {
        ConnectionHolder holder = holderOf(transaction.resources());
        if (holder == null) {
            throw new SetupException(
                    "The JpaTransactionManager does not show its JDBC connection",
                    "Give it the JpaDialect of your JPA provider");
        }
        return holder.getConnection();
    }

    private static @Nullable ConnectionHolder holderOf(Object resources) {
        return resources instanceof JdbcTransactionObjectSupport jdbc && jdbc.hasConnectionHolder()
                ? jdbc.getConnectionHolder()
                : null;
    }
}
