package io.github.distlock.internal.lock.fence;

import io.github.distlock.internal.Warnings;
import io.github.distlock.internal.jdbc.RowInUseException;
import io.github.distlock.internal.jpa.HibernateSession;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.transaction.DeclaredTransaction;
import io.github.distlock.internal.transaction.JdbcTransaction;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.TransactionHook;
import io.github.distlock.lock.LockLostException;
import java.util.HashSet;
import java.util.Set;
import javax.sql.DataSource;

/**
 * Decides when one handle's rows are raised, and what the caller is told if they cannot be.
 *
 * <p>Invariant: no transaction under the handle reads, and no entity is refreshed, before the rows have its tokens.
 */
final class FenceHook implements TransactionHook {
    private final TokenWriter tokens;
    private final LockRequest request;
    private final DeclaredTransaction own;
    private volatile boolean used;

    private FenceHook(TokenWriter tokens, LockRequest request, DeclaredTransaction own) {
        this.tokens = tokens;
        this.request = request;
        this.own = own;
    }

    static Fencing of(FenceTable rows, DeclaredTransaction own, Warnings warnings) {
        return handle -> {
            FenceHook hook = new FenceHook(new TokenWriter(rows, handle), handle.request(), own);
            boolean first = !handle.granted().isEmpty()
                    || handle.holders().stream()
                            .anyMatch(holder -> !holder.request().fenced());
            hook.begin(first);
            handle.attach(hook);
            handle.onRelease(() -> hook.warnIfUnused(warnings));
            return first;
        };
    }

    /** Deals with what is older than the handle: open transactions and, if they will be refreshed, persistence contexts. */
    private void begin(boolean refreshes) {
        Set<DataSource> raised = new HashSet<>();
        raise(true, () -> {
            for (JdbcTransaction open : JdbcTransaction.open()) {
                if (!own.willSuspend(open)) {
                    tokens.raiseJoining(open);
                    raised.add(open.source());
                    used = true;
                }
            }
            HibernateSession.bound().forEach((source, session) -> {
                // With no transaction of its own, the body may load entities before it begins one.
                if (refreshes && !raised.contains(source) && (session.hasRead() || !own.isAlwaysThere())) {
                    tokens.raiseAhead(source);
                }
            });
        });
    }

    @Override
    public void beforeBegin(Transaction transaction) {
        transaction.jdbc().ifPresent(coming -> {
            used = true;
            if (transaction.isReadOnly()) {
                raise(own.isOwn(coming), () -> tokens.raiseAhead(coming.source()));
            } else {
                tokens.prepare(coming.source());
            }
        });
    }

    @Override
    public void afterBegin(Transaction transaction) {
        transaction.jdbc().ifPresent(begun -> raise(own.isOwn(begun), () -> tokens.raiseIn(begun)));
    }

    private void warnIfUnused(Warnings warnings) {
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
            String problem =
                    "The lock on " + request.describe() + " could not be fenced, so the transaction does not begin. ";
            throw beforeBody ? new FenceBusyException(request, e) : new LockLostException(problem + e.getMessage(), e);
        }
    }
}
