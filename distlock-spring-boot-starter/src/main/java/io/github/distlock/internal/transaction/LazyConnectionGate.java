package io.github.distlock.internal.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.Types;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.springframework.jdbc.datasource.ConnectionHolder;

/**
 * Keeps steps back until the application's first statement on a lazy connection. The application may choose its routing target
 * inside the transaction, and an earlier statement of distlock's would send the whole transaction to another one.
 */
final class LazyConnectionGate implements TransactionHook {
    private static final Set<String> FIRST_USES =
            Set.of("createStatement", "prepareStatement", "prepareCall", "setSavepoint");

    private final JdbcTransaction transaction;
    private final List<Runnable> steps = new ArrayList<>();

    LazyConnectionGate(JdbcTransaction transaction, ConnectionHolder holder) {
        this.transaction = transaction;
        Types.call(holder, "setConnection", Types.intercept(Connection.class, holder.getConnection(), call -> {
            if (FIRST_USES.contains(call.getMethod().getName())) {
                pass();
            }
            return call.proceed();
        }));
        PersistenceContext.runBeforeStatements(transaction.resource(), this::pass);
        transaction.transaction().register(this);
    }

    /** Nothing else tells, short of connecting it. */
    static boolean isUnused(Connection connection) {
        return connection.toString().startsWith("Lazy Connection proxy");
    }

    void add(Runnable step) {
        steps.add(step);
    }

    @Override
    public void beforeCommit(Transaction committing) {
        pass();
    }

    @Override
    public CompletableFuture<?> afterCompletion(Transaction ended, boolean committed) {
        steps.clear();
        return completedFuture(true);
    }

    private void pass() {
        List<Runnable> due = List.copyOf(steps);
        steps.clear();
        try {
            due.forEach(Runnable::run);
        } catch (RuntimeException e) {
            transaction.setRollbackOnly();
            throw e;
        }
    }
}
