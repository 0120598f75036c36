package io.github.distlock.internal.lock.fence;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.jdbc.Dialect;
import io.github.distlock.internal.lock.engine.Holder;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.transaction.DeclaredTransaction;
import io.github.distlock.internal.transaction.PersistenceContext;
import io.github.distlock.internal.transaction.SqlTransaction;
import io.github.distlock.lock.LockInterruptedException;
import java.sql.Connection;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets a call of one method begin its transaction, and wait at the fence row, while the holder before it commits. That takes the fence's round
 * trip out of a hot key's cycle.
 *
 * <p>Invariant: none of the application's code runs, and no snapshot is taken, before that holder has ended. If it does not end with its commit,
 * the transaction is rolled back to get out of its way, and begins again afterwards.
 */
final class HeadStart {
    private static final long PATIENCE = MILLISECONDS.toNanos(50);

    /** After a false start. */
    private static final long PAUSE = SECONDS.toNanos(2);

    private final LockEngine engine;
    private final DeclaredTransaction own;

    /** For each database on which the method's transaction has been seen: whether raising the row there takes no snapshot. */
    private final Map<Database, Boolean> fit = new ConcurrentHashMap<>();

    private volatile long pausedUntil = Long.MIN_VALUE;

    private static final class FalseStart extends RuntimeException {
        private static final long serialVersionUID = 1L;

        FalseStart() {
            super(null, null, true, false);
        }
    }

    HeadStart(LockEngine engine, DeclaredTransaction own) {
        this.engine = engine;
        this.own = own;
    }

    /** For the call that this thread is about to make. */
    boolean isPossible(Invocation call) {
        return !fit.isEmpty()
                && engine.scheduler().now() >= pausedUntil
                && own.wouldBeginAlone()
                && call.nextAdvice().filter(DeclaredTransaction::isAdvice).isPresent()
                && own.databaseNow().map(database -> fit.get(database.target())).orElse(false)
                // With open-in-view, a false start would not give its connection back.
                && PersistenceContext.bound().isEmpty();
    }

    /** For the method's own transaction, once it has the row. It returns when it is the holder's turn. */
    void awaitTurn(Holder holder, SqlTransaction begun) {
        if (holder.turn().isDone() && engine.wouldHandOff(holder)) {
            learn(begun);
        }
        // The last holder's callbacks may need the row or the connection, and must not give up on them.
        long patience = Math.min(PATIENCE, engine.properties().attemptTimeout().toNanos() / 4);
        if (holder.request().takesHeadStart() && !awaitTurn(holder, patience)) {
            pausedUntil = engine.scheduler().now() + PAUSE;
            throw new FalseStart();
        }
    }

    /** @param advice begins the method's transaction, and runs its body in that */
    @Nullable
    Object run(Holder holder, Supplier<@Nullable Object> advice) {
        try {
            return advice.get();
        } catch (FalseStart e) {
            if (awaitTurn(holder, holder.waitUntil() - engine.scheduler().now())) {
                return advice.get();
            }
            throw Thread.currentThread().isInterrupted()
                    ? new LockInterruptedException(
                            "Interrupted while waiting for the lock on "
                                    + holder.request().describe(),
                            new InterruptedException())
                    : new FenceBusyException(holder.request());
        }
    }

    private void learn(SqlTransaction begun) {
        Database database = begun.database();
        if (!database.routesLate() && !fit.containsKey(database.target())) {
            fit.put(
                    database.target(),
                    Dialect.of(begun.link()) == Dialect.MYSQL
                            || begun.link().isolation() <= Connection.TRANSACTION_READ_COMMITTED);
        }
    }

    private static boolean awaitTurn(Holder holder, long nanos) {
        if (!holder.turn().isDone()) {
            Futures.awaitAtMost(holder.turnOrLoss(), Duration.ofNanos(nanos));
        }
        return holder.turn().isDone() && holder.isHeld();
    }
}
