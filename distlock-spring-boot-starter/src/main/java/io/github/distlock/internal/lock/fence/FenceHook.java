package io.github.distlock.internal.lock.fence;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.jdbc.RowInUseException;
import io.github.distlock.internal.jpa.EntityRefresh;
import io.github.distlock.internal.jpa.HibernateSession;
import io.github.distlock.internal.lock.commit.CommitCheck;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.Holder;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.transaction.DeclaredTransaction;
import io.github.distlock.internal.transaction.SqlTransaction;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.TransactionHook;
import io.github.distlock.lock.LockLostException;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Decides when one handle's rows are raised, and what the caller is told if they cannot be.
 *
 * <p>Invariant: no transaction under the handle reads before the rows have its tokens. The first one on each database then
 * reads the thread's entities again, since an earlier holder's commit may have come after the grant.
 */
final class FenceHook implements TransactionHook {
    private final TokenWriter tokens;
    private final LockEngine engine;
    private final HeadStart headStart;
    private final Collection<Holder> holders;
    private final LockRequest request;
    private final DeclaredTransaction own;
    private final EntityRefresh entities;
    private final boolean refreshes;
    private final Set<Database> refreshed = ConcurrentHashMap.newKeySet();

    FenceHook(
            FenceTable table,
            LockEngine engine,
            DefaultLockHandle handle,
            DeclaredTransaction own,
            HeadStart headStart,
            EntityRefresh entities) {
        this.engine = engine;
        this.headStart = headStart;
        this.holders = handle.holders();
        this.tokens = new TokenWriter(table, handle);
        this.request = handle.request();
        this.own = own;
        this.entities = entities;
        this.refreshes = handle.isNewProtection();
    }

    /** Deals with what is older than the handle. The caller then reads the entities again. */
    void join(List<Transaction> open) {
        for (Transaction transaction : open) {
            for (SqlTransaction part : transaction.sql()) {
                if (!own.willSuspend(part)) {
                    if (transaction.kind() == Transaction.Kind.THREAD) {
                        raiseBeforeNextStatement(part, true, true);
                    } else {
                        raise(true, () -> tokens.raiseIn(part, true));
                    }
                    refreshed.add(part.database());
                }
            }
        }
        if (refreshes && !own.isAlwaysThere()) {
            // The body may act on an entity before it begins a transaction.
            for (Database database : HibernateSession.idleWithEntities()) {
                if (tokens.isInUse(database) && refreshed.add(database)) {
                    raise(true, () -> tokens.raiseAhead(database, RowLocks.ofThread()));
                }
            }
        }
    }

    boolean hasMetSnapshot() {
        return tokens.hasMetSnapshot();
    }

    /** Raises the rows at the release, unless a writing transaction has. Only if the thread that got the lock releases it. */
    void markAtRelease(DefaultLockHandle handle, Database database) {
        Thread caller = Thread.currentThread();
        handle.onRelease(() -> {
            if (caller.equals(Thread.currentThread())) {
                tokens.raiseAfterBareWrites(database);
            }
        });
    }

    @Override
    public void beforeBegin(Transaction transaction) {
        for (SqlTransaction coming : transaction.sql()) {
            Database database = coming.database();
            HibernateSession.withIdleConnectionTo(database).ifPresent(HibernateSession::endSnapshot);
            if (isRaisedAhead(coming)) {
                raise(own.isOwn(transaction), () -> tokens.raiseAhead(database, RowLocks.of(transaction)));
                // Not inside it, since a read-only transaction may go to a replica.
                refresh(database);
            } else if (!database.routesLate()) {
                tokens.prepare(database);
            }
        }
    }

    @Override
    public void afterConnect(SqlTransaction begun) {
        if (isRaisedAhead(begun)) {
            tokens.noteRaised(begun);
            return;
        }

        boolean beforeBody = own.isOwn(begun.transaction());
        boolean blocks = begun.transaction().kind() == Transaction.Kind.THREAD;
        raiseBeforeNextStatement(begun, false, beforeBody);
        if (blocks && beforeBody && request.allowsHandOff()) {
            headStart.awaitTurn(holders.iterator().next(), begun);
        }
        if (blocks) {
            refresh(begun.database());
        }
    }

    /**
     * A transaction that keeps the row cannot overlap with another holder's, whatever the store says. Where the lease is about to be handed off,
     * which does not ask the store either, the commit check would only make the waiters wait.
     */
    @Override
    public void beforeCommit(Transaction transaction) {
        if (!request.allowsHandOff()) {
            return;
        }
        Holder holder = holders.iterator().next();
        if (engine.wouldHandOff(holder) && tokens.keepsRowsIn(transaction)) {
            CommitCheck.of(transaction).excuse(holder);
            if (request.takesHeadStart() && own.isOwn(transaction)) {
                transaction.register(new TransactionHook() {
                    @Override
                    public CompletableFuture<?> approveCommit() {
                        engine.giveHeadStart(holder);
                        return completedFuture(true);
                    }
                });
            }
        }
    }

    private void raiseBeforeNextStatement(SqlTransaction part, boolean joins, boolean beforeBody) {
        AtomicBoolean deferred = new AtomicBoolean();
        part.beforeNextStatement(() -> raise(beforeBody && !deferred.get(), () -> tokens.raiseIn(part, joins)));
        deferred.set(true);
    }

    private static boolean isRaisedAhead(SqlTransaction part) {
        Transaction transaction = part.transaction();
        return transaction.isReadOnly()
                && transaction.kind() == Transaction.Kind.THREAD
                && !part.database().routesLate();
    }

    private void refresh(Database database) {
        if (refreshes && refreshed.add(database)) {
            entities.refresh(request.method(), database);
        }
    }

    /** A lock can only count as busy while the body has done nothing. */
    private void raise(boolean beforeBody, Runnable step) {
        try {
            step.run();
        } catch (RowInUseException e) {
            String problem =
                    "The lock on " + request.describe() + " could not be fenced, so the transaction does not begin. ";
            throw beforeBody
                    ? new FenceBusyException(request, e)
                    : new LockLostException(
                            problem + e.getMessage()
                                    + ". If that one is under the same lock and waits for this one, set fenced = false",
                            e);
        }
    }
}
