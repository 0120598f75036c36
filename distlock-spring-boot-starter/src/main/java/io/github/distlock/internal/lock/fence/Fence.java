package io.github.distlock.internal.lock.fence;

import io.github.distlock.internal.Warnings;
import io.github.distlock.internal.jdbc.RowInUseException;
import io.github.distlock.internal.jpa.Jpa;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.transaction.DeclaredTransaction;
import io.github.distlock.internal.lock.transaction.JdbcManagers;
import io.github.distlock.internal.lock.transaction.ManagedTransaction;
import io.github.distlock.internal.lock.transaction.TransactionFence;
import io.github.distlock.lock.LockLostException;
import java.util.HashSet;
import java.util.Set;
import javax.sql.DataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;

/**
 * Decides when one handle's rows are raised, and what the caller is told if they cannot be.
 *
 * <p>Invariant: no transaction under the handle reads, and no entity is refreshed, before the rows have its tokens.
 */
final class Fence implements TransactionFence {
    private final FenceRows rows;
    private final LockRequest request;
    private final DeclaredTransaction own;
    private final Warnings warnings;
    private volatile boolean used;

    Fence(FenceRows rows, LockRequest request, DeclaredTransaction own, Warnings warnings) {
        this.rows = rows;
        this.request = request;
        this.own = own;
        this.warnings = warnings;
    }

    /** Deals with what is older than the handle: open transactions and, if they will be refreshed, persistence contexts. */
    void begin(boolean refreshes) {
        Set<DataSource> raised = new HashSet<>();
        raise(true, () -> {
            for (ManagedTransaction open : JdbcManagers.open()) {
                if (!own.willSuspend(open)) {
                    DataSource source = JdbcManagers.requireSource(open.manager(), "fenced");
                    rows.raiseJoining(open, source);
                    raised.add(source);
                    used = true;
                }
            }
            Jpa.sessions().forEach((source, session) -> {
                // With no transaction of its own, the body may load entities before it begins one.
                if (refreshes && !raised.contains(source) && (session.hasRead() || !own.isAlwaysThere())) {
                    rows.raiseAhead(source);
                }
            });
        });
    }

    @Override
    public void beforeBegin(PlatformTransactionManager manager, TransactionExecution execution) {
        JdbcManagers.sourceOf(manager).ifPresent(source -> {
            used = true;
            if (execution.isReadOnly()) {
                raise(own.isOwn(execution), () -> rows.raiseAhead(source));
            } else {
                rows.prepare(source);
            }
        });
    }

    @Override
    public void afterBegin(ManagedTransaction begun) {
        JdbcManagers.sourceOf(begun.manager())
                .ifPresent(source -> raise(own.isOwn(begun.status()), () -> rows.raiseIn(begun, source)));
    }

    @Override
    public void released() {
        if (!used) {
            warnings.warn(
                    request.method(),
                    "took a fenced lock, but began no JDBC or JPA transaction under it, so nothing was fenced. Give it a @Transactional, or begin the transaction inside LockContext.callWith.");
        }
    }

    /** A lock can only count as busy while the body has done nothing. */
    private void raise(boolean beforeBody, Runnable step) {
        try {
            step.run();
        } catch (RowInUseException e) {
            throw beforeBody
                    ? new FenceBusyException(request, e)
                    : new LockLostException(
                            "The lock on " + request.describe()
                                    + " could not be fenced, so the transaction does not begin. " + e.getMessage(),
                            e);
        }
    }
}
