package io.github.distlock.internal.ledger;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.DistlockException;
import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.Link;
import io.github.distlock.internal.jdbc.RowInUseException;
import io.github.distlock.internal.ledger.books.Books;
import io.github.distlock.internal.ledger.books.LedgerTables;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.internal.transaction.CallersDatabase;
import io.github.distlock.internal.transaction.Fate;
import io.github.distlock.internal.transaction.SqlTransaction;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.TransactionHook;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.dao.ConcurrencyFailureException;

/** One call on the ledger. Its statements run in the caller's transaction, or else each step has a short one of its own. */
final class Call {
    private static final Timer PAUSE = new Timer("a call on the ledger tries again");
    private static final long LONGEST_PAUSE = MILLISECONDS.toNanos(100);

    private final CallersDatabase caller;
    private final Database target;
    private final LedgerTables tables;
    private final Scheduler clock;
    private final long deadline;
    private final Uncommitted uncommitted;
    private @Nullable Database pinned;
    private final Map<String, Integer> retries = new HashMap<>(2);
    private final List<Supplier<CompletableFuture<?>>> checks = new ArrayList<>(0);

    Call(CallersDatabase caller, LedgerTables tables, StockContext context) {
        this.caller = caller;
        this.target = caller.database().target();
        this.tables = tables;
        this.clock = context.clock();
        this.deadline = context.deadline();
        SqlTransaction open = caller.transaction();
        this.uncommitted = open == null
                ? new Uncommitted()
                : open.transaction().attributes().get(Uncommitted.class, Uncommitted::new);
    }

    /** What a caller is told of a failure of distlock's own connection, after which nothing has happened. */
    static RuntimeException outage(RuntimeException e) {
        return e instanceof RowInUseException || !(e instanceof DistlockException || isRefusal(e))
                ? new StoreUnavailableException(
                        "The database was not available for the stock ledger: "
                                + NestedExceptionUtils.getMostSpecificCause(e).getMessage(),
                        e)
                : e;
    }

    long deadline() {
        return deadline;
    }

    Uncommitted uncommitted() {
        return uncommitted;
    }

    /** As far as it shows with no connection. */
    Database target() {
        return target;
    }

    /** The caller's tables, for another thread. */
    Database pinned() {
        if (pinned == null) {
            tables.awaitMigrations();
            try {
                pinned = caller.pinned();
            } catch (RuntimeException e) {
                throw outage(e);
            }
        }
        return pinned;
    }

    /** If a statement fails, the caller's transaction can only roll back. A step must refuse bad input before it writes. */
    <T> T run(Function<Books, T> step) {
        SqlTransaction open = caller.transaction();
        if (open == null) {
            return runAlone(link -> step.apply(tables.on(link, deadline)));
        }
        try {
            return step.apply(tables.on(open.link(), deadline));
        } catch (RuntimeException e) {
            if (!isRefusal(e)) {
                open.setRollbackOnly();
            }
            if (!(e instanceof RowInUseException inUse)) {
                throw e;
            }
            throw inUse.hasChanged()
                    ? new CannotAcquireLockException(
                            "The stock ledger has changed since this transaction's snapshot. Retry the transaction", e)
                    : new StoreUnavailableException(
                            "Another transaction keeps the units that this one needs. Retry the transaction", e);
        }
    }

    /** Runs a step that can be repeated in a transaction of its own, whatever the caller has. It creates the tables if need be. */
    <T> T runApart(Function<Books, T> step) {
        return runAlone(link -> tables.useOwn(caller.database(), link, () -> step.apply(tables.on(link, deadline))));
    }

    /** As {@link #runApart}, for a reader. It holds up no sale, and its failure never leaves anything unknown. */
    <T> T read(Function<Books, T> step) {
        try {
            return runAlone(link -> {
                List<T> result = new ArrayList<>(1);
                link.withoutReadLocks(() -> result.add(
                        tables.useOwn(caller.database(), link, () -> step.apply(tables.on(link, deadline)))));
                return result.get(0);
            });
        } catch (OutcomeUnknownException e) {
            throw new StoreUnavailableException("The database was not available for the stock ledger", e);
        }
    }

    boolean isInTransaction() {
        return caller.transaction() != null;
    }

    /** Tells the listener what becomes of the steps so far. Without a transaction they have committed. */
    void follow(Function<Fate, CompletableFuture<?>> listener) {
        SqlTransaction open = caller.transaction();
        if (open == null) {
            Futures.blockUninterruptibly(
                    Futures.attempt(() -> listener.apply(Fate.COMMITTED).thenApply(done -> true)));
        } else {
            Fate.follow(open.transaction(), listener);
        }
    }

    /** For a step: has its transaction roll back if the check fails just before its commit. */
    void checkAtCommit(Supplier<CompletableFuture<?>> check) {
        SqlTransaction open = caller.transaction();
        if (open == null) {
            checks.add(check);
        } else {
            open.transaction().register(new TransactionHook() {
                @Override
                public CompletableFuture<?> approveCommit() {
                    return check.get();
                }
            });
        }
    }

    /** For a step on these books: has the rest of it run just before its transaction commits. */
    void runLast(Books books, Consumer<Books> rest) {
        SqlTransaction open = caller.transaction();
        if (open == null) {
            rest.accept(books);
        } else {
            open.transaction().register(new TransactionHook() {
                private boolean undone;

                @Override
                public void savepointUndone() {
                    undone = true;
                }

                @Override
                public void beforeCommit(Transaction transaction) {
                    if (!undone) {
                        rest.accept(tables.withNoDeadline(open.link()));
                    }
                }
            });
        }
    }

    /** Comes before each further try at one thing. The first is at once, and none is after the deadline. */
    void retry(String thing) {
        int count = retries.merge(thing, 1, Integer::sum);
        if (count > 1) {
            Futures.await(clock.pause(PAUSE, Math.min(LONGEST_PAUSE, MILLISECONDS.toNanos(count))));
        }
        if (clock.now() >= deadline) {
            throw late();
        }
    }

    /** For what follows a change, so that an outage no longer means that nothing has happened. */
    static <T> T halfway(String advice, Supplier<T> rest) {
        try {
            return rest.get();
        } catch (StoreUnavailableException e) {
            throw new OutcomeUnknownException(advice, e);
        }
    }

    static StoreUnavailableException late() {
        return new StoreUnavailableException(
                "Redis and the stock ledger did not agree in time (distlock.lua.timeout). Try again", null);
    }

    private <T> T runAlone(Function<Link, T> step) {
        while (true) {
            List<T> result = new ArrayList<>(1);
            try {
                checks.clear();
                caller.connect(link -> {
                    T value = step.apply(link);
                    checks.forEach(check -> Futures.await(check.get()));
                    result.add(value);
                });
                return result.get(0);
            } catch (RowInUseException | ConcurrencyFailureException rolledBack) {
                if (clock.now() >= deadline) {
                    throw outage(rolledBack);
                }
                retry("a transaction");
            } catch (RuntimeException e) {
                throw result.isEmpty()
                        ? outage(e)
                        : new OutcomeUnknownException("The database did not confirm the commit of the stock ledger", e);
            }
        }
    }

    private static boolean isRefusal(RuntimeException e) {
        return e instanceof IllegalArgumentException || e instanceof IllegalStateException;
    }
}
