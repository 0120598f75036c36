package io.github.distlock.internal.transaction;

import static org.springframework.transaction.support.TransactionSynchronizationManager.getResource;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isCurrentTransactionReadOnly;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isSynchronizationActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization;

import io.github.distlock.internal.Futures;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * Follows one imperative transaction, and makes its hooks' approval the last thing before its commit.
 *
 * <p>A manager's {@link ManagerListener} reports it even without synchronization, and later than any synchronization runs. One
 * whose manager has no listener is found only when a feature asks inside it, and is followed as a synchronization.
 */
final class ThreadTransaction extends BoundTransaction implements TransactionSynchronization {

    private final @Nullable PlatformTransactionManager manager;
    private final @Nullable DefaultTransactionStatus status;
    private final @Nullable Object source;
    private final @Nullable Object resource;
    private final boolean synchronizes;
    private final FirstSynchronization first = new FirstSynchronization(this::flushJta);
    private boolean synchronizationSuspended;
    private boolean savepointIsForeign;
    private int openSavepoints;
    private volatile @Nullable Object route;
    private volatile boolean doomed;
    private volatile @Nullable RuntimeException refusal;

    /** It is not yet {@linkplain #follow followed}. Both are null if its manager has no listener. */
    ThreadTransaction(@Nullable PlatformTransactionManager manager, @Nullable DefaultTransactionStatus status) {
        super(status != null && status.isReadOnly());
        this.manager = manager;
        this.status = status;
        this.source = manager == null ? null : TransactionManagers.sourceOf(manager);
        this.resource = source == null ? null : getResource(source);
        this.synchronizes = status == null || status.isNewSynchronization();
    }

    /** Those of this thread, innermost first. */
    static Stream<ThreadTransaction> all() {
        return all(ThreadTransaction.class);
    }

    static Optional<ThreadTransaction> of(TransactionExecution execution) {
        return all().filter(each -> each.status == execution).findFirst();
    }

    /** The one that a manager with this source would join. */
    static Optional<ThreadTransaction> openOn(Object source) {
        return all().filter(each -> each.source == source && each.isOpen()).findFirst();
    }

    /** Spring tells the innermost transaction of a savepoint's rollback, even if the savepoint is another manager's. */
    static void expectSavepointRollback(Object source) {
        findSynchronizing().ifPresent(current -> current.savepointIsForeign = current.source != source);
    }

    /** The one that Spring's synchronizations now belong to. This also finds one whose manager has no listener. */
    static Optional<ThreadTransaction> synchronizing() {
        return isActualTransactionActive() && isSynchronizationActive()
                ? findSynchronizing().or(() -> Optional.of(new ThreadTransaction(null, null).follow()))
                : Optional.empty();
    }

    private static Optional<ThreadTransaction> findSynchronizing() {
        return all().filter(each -> each.synchronizes && !each.synchronizationSuspended)
                .findFirst();
    }

    ThreadTransaction follow() {
        bind();
        if (synchronizes) {
            registerSynchronization(this);
            registerSynchronization(first);
        }
        return this;
    }

    @Override
    public boolean isReadOnly() {
        return status == null ? isCurrentTransactionReadOnly() : super.isReadOnly();
    }

    @Override
    public String name() {
        return status == null ? "" : status.getTransactionName();
    }

    @Override
    public List<? extends SqlTransaction> sql() {
        return TransactionManagers.JDBC ? jdbc().stream().toList() : List.of();
    }

    Optional<JdbcTransaction> jdbc() {
        if (manager == null || status == null) {
            return isOpen() ? JdbcTransaction.ofUnknownManager(this) : Optional.empty();
        }
        return JdbcTransaction.serves(manager)
                ? Optional.of(new JdbcTransaction(this, manager, status, resource))
                : Optional.empty();
    }

    /** Another manager's transaction suspends this one's synchronization, but leaves its connection in use. */
    @Override
    boolean isOpen() {
        return !isSealed()
                && ((source != null && resource != null) ? getResource(source) == resource : !synchronizationSuspended);
    }

    @Override
    public boolean isActive() {
        return !isSealed() && !first.hasCompleted();
    }

    @Override
    boolean isDoomed() {
        return doomed;
    }

    @Override
    Object source() {
        return manager == null ? super.source() : TransactionManagers.dataOf(manager);
    }

    @Override
    public void followRoute() {
        if (TransactionManagers.JDBC && !isReadOnly() && source() instanceof DataSource data) {
            jdbc().ifPresent(part -> Routes.follow(part, data, found -> route = found));
        }
    }

    @Override
    @Nullable
    Object route() {
        return route;
    }

    @Override
    boolean isInCallbacks() {
        return status != null && !status.isCompleted();
    }

    @Override
    boolean isCancelled() {
        return status != null && status.isLocalRollbackOnly();
    }

    @Override
    boolean isOnDatabase() {
        return source instanceof DataSource || PersistenceContext.isHeldBy(resource);
    }

    @Override
    public int openSavepoints() {
        return openSavepoints;
    }

    void beginNested(Object savepoint) {
        openSavepoints++;
        setSavepoint(savepoint);
    }

    void endNested(Object savepoint, boolean released) {
        openSavepoints--;
        if (!released) {
            rollBackTo(savepoint);
        }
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
        setSavepoint(savepoint);
    }

    @Override
    public void savepointRollback(Object savepoint) {
        if (!savepointIsForeign) {
            rollBackTo(savepoint);
        }
        savepointIsForeign = false;
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        if (status == null) {
            prepareCommit();
            Futures.await(approve());
        }
    }

    @Override
    public void afterCompletion(int outcome) {
        end(outcome == STATUS_COMMITTED);
    }

    /** The manager is about to commit it. */
    void committing() {
        doomed = status != null && status.isRollbackOnly();
        if (status != null && !doomed) {
            prepareCommit();
        }
        if (PersistenceContext.runAfterFlush(resource, this::awaitApproval)) {
            return;
        }
        first.throwFailure();
        // Other JPA providers also flush inside the commit, but offer no step after it.
        if (PersistenceContext.isHeldBy(resource)) {
            flushPending();
        }
        awaitApproval();
    }

    /** The manager's last word on it. */
    void ended(boolean committed) {
        unbind();
        end(committed);
        // Thrown inside Hibernate's commit, it would reach the caller wrapped in a JpaSystemException.
        RuntimeException refused = refusal;
        if (refused != null) {
            throw refused;
        }
    }

    private void flushJta() {
        if (resource == null) {
            flushPending();
        }
    }

    private void flushPending() {
        if (status != null && !hooks().isEmpty() && !status.isReadOnly() && !status.isRollbackOnly()) {
            status.flush();
        }
    }

    private void awaitApproval() {
        seal();
        try {
            Futures.await(approve());
        } catch (RuntimeException e) {
            refusal = e;
            throw e;
        }
    }

    private void end(boolean committed) {
        // A refused transaction stays until the listener has thrown its refusal.
        if (refusal == null) {
            unbind();
        }
        Futures.await(complete(committed));
    }
}
