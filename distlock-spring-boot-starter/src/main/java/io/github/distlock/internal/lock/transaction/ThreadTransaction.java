package io.github.distlock.internal.lock.transaction;

import static java.util.Objects.requireNonNull;
import static org.springframework.transaction.support.TransactionSynchronizationManager.getResource;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isSynchronizationActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.jpa.Jpa;
import io.github.distlock.lock.LockLostException;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * Follows one imperative transaction, and makes the check of its locks the last thing before its commit.
 *
 * <p>A manager's {@link ManagerListener} reports it even without synchronization, and later than any synchronization runs. One
 * whose manager has no listener is found only when a lock is taken inside it, and is checked as a synchronization.
 */
final class ThreadTransaction implements TransactionSynchronization {

    /** Innermost first. Concurrent, since JTA may end a transaction on another thread. */
    private static final ThreadLocal<Deque<ThreadTransaction>> OF_THREAD =
            ThreadLocal.withInitial(ConcurrentLinkedDeque::new);

    private final Transaction transaction = new Transaction();
    private final Deque<ThreadTransaction> ofThread = OF_THREAD.get();
    private final KeptLocks keptLocks;
    private final @Nullable ManagedTransaction managed;
    private final @Nullable DefaultTransactionStatus status;
    private final @Nullable Object source;
    private final @Nullable Object resource;
    private final boolean synchronizes;
    private final EarlyFlush earlyFlush = new EarlyFlush(this::flushPending);
    private boolean synchronizationSuspended;
    private boolean savepointIsForeign;
    private volatile @Nullable LockLostException refusal;

    private ThreadTransaction(@Nullable PlatformTransactionManager manager, @Nullable DefaultTransactionStatus status) {
        ThreadTransaction outer = ofThread.peek();
        this.keptLocks = outer == null ? new KeptLocks() : outer.keptLocks;
        this.status = status;
        this.managed = manager == null || status == null ? null : new ManagedTransaction(manager, status, transaction);
        this.source = manager == null ? null : TransactionManagers.sourceOf(manager);
        this.resource = source == null ? null : getResource(source);
        this.synchronizes = status == null || status.isNewSynchronization();
    }

    /** Follows one that a manager has just begun. */
    static ManagedTransaction begun(PlatformTransactionManager manager, DefaultTransactionStatus status) {
        return requireNonNull(new ThreadTransaction(manager, status).follow().managed);
    }

    static Optional<ThreadTransaction> of(TransactionExecution execution) {
        return OF_THREAD.get().stream().filter(each -> each.status == execution).findFirst();
    }

    /** Those that a listener has reported, innermost first. */
    static List<ManagedTransaction> managed(Predicate<ThreadTransaction> fits) {
        return OF_THREAD.get().stream()
                .filter(fits)
                .flatMap(each -> Stream.ofNullable(each.managed))
                .toList();
    }

    /** For a call with no {@code @Transactional} of its own. One with no synchronization counts if it is a database's, not a broker's. */
    static Participation undeclared() {
        Optional<Transaction> callers = synchronizing()
                .or(() -> innermostOpen(
                        each -> each.source instanceof DataSource || Jpa.isPersistenceContext(each.resource)));
        return new Participation(Participation.Kind.FREE, callers.orElse(null));
    }

    /** The one that a manager with this source would join. */
    static Optional<Transaction> openOn(Object source) {
        return innermostOpen(each -> each.source == source);
    }

    private static Optional<Transaction> innermostOpen(Predicate<ThreadTransaction> fits) {
        return OF_THREAD.get().stream()
                .filter(fits.and(ThreadTransaction::isOpen))
                .findFirst()
                .map(each -> each.transaction);
    }

    /** Spring tells the innermost transaction of a savepoint's rollback, even if the savepoint is another manager's. */
    static void expectSavepointRollback(Object source) {
        findSynchronizing().ifPresent(current -> current.savepointIsForeign = current.source != source);
    }

    /** The one that Spring's synchronizations now belong to. */
    private static Optional<Transaction> synchronizing() {
        if (!isActualTransactionActive() || !isSynchronizationActive()) {
            return Optional.empty();
        }
        return Optional.of(findSynchronizing().orElseGet(() -> new ThreadTransaction(null, null).follow()).transaction);
    }

    private static Optional<ThreadTransaction> findSynchronizing() {
        return OF_THREAD.get().stream()
                .filter(each -> each.synchronizes && !each.synchronizationSuspended)
                .findFirst();
    }

    static List<Transaction> open() {
        // This finds one whose manager has no listener.
        synchronizing();
        Deque<ThreadTransaction> known = OF_THREAD.get();
        return known.isEmpty()
                ? List.of()
                : known.stream()
                        .filter(ThreadTransaction::isOpen)
                        .map(each -> each.transaction)
                        .toList();
    }

    static @Nullable KeptLocks keptLocks() {
        ThreadTransaction innermost = OF_THREAD.get().peek();
        return innermost == null ? null : innermost.keptLocks;
    }

    @Override
    public void suspend() {
        synchronizationSuspended = true;
    }

    @Override
    public void resume() {
        synchronizationSuspended = false;
    }

    @Override
    public void savepoint(Object savepoint) {
        transaction.savepoints().set(savepoint);
    }

    @Override
    public void savepointRollback(Object savepoint) {
        if (!savepointIsForeign) {
            transaction.savepoints().rollBackTo(savepoint);
        }
        savepointIsForeign = false;
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        if (status == null) {
            Futures.await(transaction.check());
        }
    }

    @Override
    public void afterCompletion(int outcome) {
        end(outcome == STATUS_COMMITTED);
    }

    private ThreadTransaction follow() {
        ofThread.push(this);
        if (synchronizes) {
            registerSynchronization(this);
            if (managed != null) {
                registerSynchronization(managed.rows());
            }
            if (resource == null) {
                registerSynchronization(earlyFlush);
            }
        }
        return this;
    }

    /** Another manager's transaction suspends this one's synchronization, but leaves its connection in use. */
    boolean isOpen() {
        return !transaction.isSealed()
                && ((source != null && resource != null) ? getResource(source) == resource : !synchronizationSuspended);
    }

    void checkLast() {
        if (managed != null) {
            managed.check();
        }
        if (Jpa.runAfterFlush(resource, this::check)) {
            return;
        }
        earlyFlush.throwFailure();
        // Other JPA providers also flush inside the commit, but offer no step after it.
        if (Jpa.isPersistenceContext(resource)) {
            flushPending();
        }
        check();
    }

    private void flushPending() {
        if (status != null && transaction.hasLocks() && !status.isReadOnly() && !status.isRollbackOnly()) {
            status.flush();
        }
    }

    private void check() {
        transaction.seal();
        try {
            if (transaction.hasLocks()) {
                Futures.await(transaction.check());
            }
        } catch (LockLostException e) {
            refusal = e;
            throw e;
        }
    }

    /** The manager's last word on it. */
    void ended(boolean committed) {
        ofThread.remove(this);
        end(committed);
        // Thrown inside Hibernate's commit, it would reach the caller wrapped in a JpaSystemException.
        LockLostException refused = refusal;
        if (refused != null) {
            throw refused;
        }
    }

    private void end(boolean committed) {
        // A refused transaction stays until the listener has thrown its refusal.
        if (refusal == null) {
            ofThread.remove(this);
        }
        Futures.await(transaction.end(committed));
    }
}
