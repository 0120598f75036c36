package io.github.distlock.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.JdbcLink;
import io.github.distlock.internal.database.Link;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Finds the database of a template's caller: that of its transaction, or else that of the application's manager. It needs spring-jdbc. */
public final class CallersDatabases {
    private final Transactions transactions;
    private final BeanFactory beans;
    private volatile @Nullable List<Object> managers;

    /** Stands in where no manager is a bean. */
    private volatile @Nullable Database met;

    public CallersDatabases(Transactions transactions, BeanFactory beans) {
        this.transactions = transactions;
        this.beans = beans;
    }

    /** Whether {@link #now} has something to find. It takes no connection. */
    public boolean exist() {
        return !managers().isEmpty()
                || met != null
                || transactions.open().stream()
                        .anyMatch(open -> open.isActive() && !open.sql().isEmpty());
    }

    /** That of the application's manager, whatever transactions the caller has. With no choice of manager, it is {@link #now}'s. */
    public Optional<Database> byDefault() {
        return managers().size() == 1
                ? Optional.of(JdbcTransaction.databaseOf(managers().get(0)))
                : now().map(CallersDatabase::database);
    }

    /** Runs the work in a transaction of its own. A caller that keeps a connection anyway does not wait for a second one. */
    public void connect(Database database, Consumer<Link> work) {
        boolean inTransaction = ThreadTransactions.innermost().isPresent();
        boolean holds = inTransaction;
        for (Object manager : managers()) {
            Supplier<Link> held = heldFor(manager);
            Database its = held == null ? null : JdbcTransaction.databaseOf(manager);
            if (held != null && its != null && !its.routesLate() && held.get() instanceof JdbcLink link) {
                if (!inTransaction && link.isIdle() && (database.equals(its) || database.equals(its.pinnedTo(link)))) {
                    link.inTransaction(work);
                    return;
                } else if (database.equals(its)) {
                    database.connectBeside(link, work);
                    return;
                }
            }
            holds |= held != null;
        }
        if (holds) {
            database.connectSoon(work);
        } else {
            database.connect(work);
        }
    }

    /** Empty if the application has none. */
    public Optional<CallersDatabase> now() {
        for (Transaction open : transactions.open()) {
            SqlTransaction sql = open.isActive() ? open.currentSql().orElse(null) : null;
            if (sql != null) {
                Database database = sql.database();
                if (met == null) {
                    met = database;
                }
                return Optional.of(new CallersDatabase(database, open.isReadOnly() ? null : sql, sql::link));
            }
        }
        List<Object> choices = managers();
        if (choices.size() > 1) {
            throw new SetupException(
                    "This call has no transaction, and the application has several databases",
                    "Make it in a transaction, or mark one transaction manager as @Primary");
        }
        return choices.isEmpty()
                ? Optional.ofNullable(met).map(database -> new CallersDatabase(database, null, null))
                : Optional.of(
                        new CallersDatabase(JdbcTransaction.databaseOf(choices.get(0)), null, heldFor(choices.get(0))));
    }

    private List<Object> managers() {
        List<Object> found = managers;
        if (found == null) {
            // Several managers may share a data source.
            Map<Object, Object> bySource = new HashMap<>();
            beans.getBeanProvider(PlatformTransactionManager.class).stream()
                    .filter(JdbcTransaction::serves)
                    .forEach(manager -> bySource.put(TransactionManagers.sourceOf(manager), manager));
            found = DeclaredTransaction.none(beans)
                    .manager()
                    .filter(manager -> manager instanceof PlatformTransactionManager && JdbcTransaction.serves(manager))
                    .map(List::<Object>of)
                    .orElseGet(() -> List.copyOf(bySource.values()));
            managers = found;
        }
        return found;
    }

    /** As with open-in-view, with {@code SUPPORTS}, and in a callback after the commit. */
    private static @Nullable Supplier<Link> heldFor(Object manager) {
        Object resource = TransactionSynchronizationManager.getResource(TransactionManagers.sourceOf(manager));
        if (resource instanceof ConnectionHolder holder && holder.getConnectionHandle() != null) {
            return () -> new JdbcLink(holder.getConnection());
        }
        return PersistenceContext.isConnected(resource)
                ? () -> new JdbcLink(requireNonNull(PersistenceContext.connectionOf(resource)))
                : null;
    }
}
