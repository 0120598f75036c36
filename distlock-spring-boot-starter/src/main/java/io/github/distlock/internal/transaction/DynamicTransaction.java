package io.github.distlock.internal.transaction;

import static java.util.Objects.requireNonNull;

import com.baomidou.dynamic.datasource.DynamicRoutingDataSource;
import com.baomidou.dynamic.datasource.tx.ConnectionFactory;
import com.baomidou.dynamic.datasource.tx.ConnectionProxy;
import com.baomidou.dynamic.datasource.tx.TransactionContext;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Types;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.JdbcLink;
import io.github.distlock.internal.database.Link;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationUtils;

/**
 * Follows one transaction of dynamic-datasource through its connections, one for each database that it has used.
 *
 * <p>Invariant: the hooks are asked once, before the first connection commits, and hear of the end when the last one is closed.
 */
@SuppressWarnings(
        "ReferenceEquality") // The library's wrappers are equal if their connections are, which a pool uses again.
final class DynamicTransaction extends BoundTransaction {
    private final String xid;
    private final List<Part> parts = new ArrayList<>();
    private @Nullable RuntimeException refusal;
    private boolean asked;
    private boolean failed;

    private DynamicTransaction(String xid) {
        super(false);
        this.xid = xid;
    }

    /** Whether the thread has one that has not used a database yet. */
    static boolean isUnseen() {
        return TransactionContext.getXID() != null && current().isEmpty();
    }

    /** Runs the work as if the thread had none. */
    static <T> T outside(Supplier<T> work) {
        String xid = TransactionContext.getXID();
        if (xid == null) {
            return work.get();
        }
        TransactionContext.remove();
        try {
            return work.get();
        } finally {
            TransactionContext.bind(xid);
        }
    }

    static MethodInterceptor adviceFor(DynamicRoutingDataSource routing) {
        return call -> {
            Object result = call.proceed();
            if (result instanceof ConnectionProxy connection) {
                current().orElseGet(DynamicTransaction::follow).add(connection, routing);
            }
            return result;
        };
    }

    @Override
    public List<? extends SqlTransaction> sql() {
        return parts.stream().filter(Part::isLive).toList();
    }

    @Override
    Optional<? extends SqlTransaction> currentSql() {
        DynamicRoutingDataSource routing = parts.get(0).routing;
        ConnectionProxy current = (ConnectionProxy) JdbcLink.call(routing::getConnection);
        add(current, routing);
        return parts.stream().filter(part -> part.outer == current).findFirst();
    }

    @Override
    boolean isOpen() {
        return !isSealed() && xid.equals(TransactionContext.getXID());
    }

    @Override
    boolean isOnDatabase() {
        return true;
    }

    private static Optional<DynamicTransaction> current() {
        return all(DynamicTransaction.class)
                .filter(each -> each.xid.equals(TransactionContext.getXID()))
                .findFirst();
    }

    private static DynamicTransaction follow() {
        DynamicTransaction transaction = new DynamicTransaction(TransactionContext.getXID());
        transaction.bind();
        transaction.begin(hooksInScope());
        return transaction;
    }

    private void add(ConnectionProxy connection, DynamicRoutingDataSource routing) {
        if (parts.stream().noneMatch(part -> part.outer == connection)) {
            Part part = new Part(connection, routing);
            parts.add(part);
            try {
                hooksInScope().forEach(hook -> hook.afterConnect(part));
            } catch (RuntimeException e) {
                refusal = e;
                throw e;
            }
        }
    }

    private boolean mayCommit() {
        if (!asked && refusal == null) {
            try {
                prepareCommit();
                seal();
                Futures.await(approve());
            } catch (RuntimeException e) {
                refusal = e;
            }
        }
        asked = true;
        return refusal == null;
    }

    private void end() {
        unbind();
        Futures.await(complete(asked && !failed && refusal == null));
        if (asked && refusal != null) {
            // The library tells its synchronizations nothing after an exception, and would keep them for the thread's
            // next one.
            if (all(DynamicTransaction.class).findAny().isEmpty()) {
                List<TransactionSynchronization> waiting = TransactionContext.getSynchronizations();
                TransactionContext.removeSynchronizations();
                TransactionSynchronizationUtils.invokeAfterCompletion(
                        waiting, TransactionSynchronization.STATUS_ROLLED_BACK);
            }
            throw refusal;
        }
    }

    /** One connection. It goes between the library's wrapper and the pool's connection, where the commit is a real one. */
    private final class Part implements SqlTransaction {
        private final ConnectionProxy outer;
        private final Connection real;
        private final DynamicRoutingDataSource routing;
        private boolean closed;

        Part(ConnectionProxy outer, DynamicRoutingDataSource routing) {
            this.outer = outer;
            this.real = outer.getConnection();
            this.routing = routing;
            outer.setConnection(Types.intercept(Connection.class, real, this::intercept));
        }

        @Override
        public Transaction transaction() {
            return DynamicTransaction.this;
        }

        @Override
        public Database database() {
            return SourceDatabase.of(routing.getDataSource(outer.getDs()));
        }

        @Override
        public Link link() {
            return new JdbcLink(real);
        }

        /** Its own connection is closed by then. */
        @Override
        public void connectAfterEnd(Consumer<Link> work) {
            database().connect(work);
        }

        @Override
        public void setRollbackOnly() {
            refusal = new UnexpectedRollbackException(
                    "The transaction was rolled back, since it was marked as rollback-only");
        }

        /** The rollback of a {@code NESTED} method drops the connections that this had opened. */
        boolean isLive() {
            return !closed && ConnectionFactory.getConnection(xid, outer.getDs()) == outer;
        }

        private @Nullable Object intercept(MethodInvocation call) throws Throwable {
            @Nullable Object[] args = call.getArguments();
            switch (call.getMethod().getName()) {
                case "commit" -> commit();
                case "close" -> close();
                default -> {
                    Object result = call.proceed();
                    if (result instanceof Savepoint savepoint) {
                        setSavepoint(savepoint);
                    } else if (call.getMethod().getName().equals("rollback") && args.length == 1) {
                        rollBackTo(requireNonNull(args[0]));
                    }
                    return result;
                }
            }
            return null;
        }

        private void commit() throws SQLException {
            try {
                if (mayCommit()) {
                    real.commit();
                } else {
                    real.rollback();
                }
            } catch (SQLException e) {
                failed = true;
                throw e;
            }
        }

        private void close() throws SQLException {
            closed = true;
            try {
                real.close();
            } finally {
                if (sql().isEmpty()) {
                    end();
                }
            }
        }
    }
}
