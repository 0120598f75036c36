package io.github.distlock.internal.transaction;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.github.distlock.internal.Types;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.Link;
import io.github.distlock.internal.database.R2dbcDatabase;
import io.r2dbc.spi.Batch;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.r2dbc.connection.ConnectionHolder;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * A transaction of an R2DBC manager. Spring offers no step between its begin and its first statement, so this puts a proxy in
 * place of its connection. Steps block, and run on a worker thread.
 *
 * <p>Invariant: no step runs beside another, or after the transaction has begun to end.
 */
final class R2dbcTransaction implements SqlTransaction {
    /** There is at most one for each open connection. A shared pool's threads may all be waiting for these transactions. */
    private static final Executor WORKERS = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "distlock-r2dbc");
        thread.setDaemon(true);
        return thread;
    });

    private final Transaction transaction;
    private final ConnectionFactory factory;
    private final ConnectionHolder holder;
    private final Connection real;
    private final List<Runnable> waiting = new ArrayList<>();
    private CompletableFuture<?> lastStep = completedFuture(true);
    private boolean intercepts;
    private boolean ending;
    private volatile ContextView subscriber = Context.empty();
    private volatile @Nullable RuntimeException refusal;

    /** The transactions that have each connection. A context also shows that of an outer manager. */
    private record Owners(Map<ConnectionHolder, Transaction> byHolder) {}

    private R2dbcTransaction(Transaction transaction, ConnectionFactory factory, ConnectionHolder holder) {
        this.transaction = transaction;
        this.factory = factory;
        this.holder = holder;
        this.real = holder.getConnection();
    }

    /** The transaction's own, among a context's resources. */
    static List<R2dbcTransaction> in(Transaction transaction, Map<Object, Object> resources) {
        Map<ConnectionHolder, Transaction> owners = transaction
                .shared()
                .get(Owners.class, () -> new Owners(new HashMap<>()))
                .byHolder();
        owners.values().removeIf(Transaction::isSealed);
        List<R2dbcTransaction> found = new ArrayList<>();
        resources.forEach((key, resource) -> {
            if (key instanceof ConnectionFactory factory
                    && resource instanceof ConnectionHolder holder
                    && ReactiveTransactions.isInTransaction(holder)
                    && owners.putIfAbsent(holder, transaction) == null) {
                found.add(new R2dbcTransaction(transaction, factory, holder));
            }
        });
        return found;
    }

    /** The one that a manager has just begun. Empty unless that is R2DBC's. */
    static Optional<SqlTransaction> begunBy(
            Object manager, Transaction transaction, GenericReactiveTransaction status) {
        return manager instanceof R2dbcTransactionManager r2dbc
                        && Types.call(status.getTransaction(), "getConnectionHolder") instanceof ConnectionHolder holder
                ? Optional.of(new R2dbcTransaction(transaction, requireNonNull(r2dbc.getConnectionFactory()), holder))
                : Optional.empty();
    }

    static boolean serves(Object manager) {
        return manager instanceof R2dbcTransactionManager;
    }

    static Database databaseOf(Object manager) {
        return new R2dbcDatabase(
                requireNonNull(((R2dbcTransactionManager) manager).getConnectionFactory()), Context.empty());
    }

    @Override
    public Transaction transaction() {
        return transaction;
    }

    @Override
    public R2dbcDatabase database() {
        return new R2dbcDatabase(factory, subscriber);
    }

    @Override
    public Link link() {
        return database().linkOn(real);
    }

    @Override
    public synchronized void beforeNextStatement(Runnable step) {
        intercept();
        waiting.add(step);
    }

    @Override
    public void setRollbackOnly() {
        holder.setRollbackOnly();
    }

    @Override
    public synchronized void abandon(RuntimeException reason) {
        if (intercepts && !ending) {
            refusal = reason;
            var unused = start(() -> Mono.from(real.rollbackTransaction()).block());
        }
    }

    /** Runs a step for a subscriber that is between two statements. Its failure is that subscriber's alone. */
    Mono<Void> between(Runnable step) {
        return passed().then(Mono.fromFuture(() -> start(step), true)).then();
    }

    private synchronized void intercept() {
        if (!intercepts) {
            intercepts = true;
            Types.call(
                    holder,
                    "setConnection",
                    Types.intercept(Connection.class, holder.getConnection(), this::onConnection));
        }
    }

    private synchronized CompletableFuture<?> start(Runnable step) {
        if (ending) {
            return failedFuture(new IllegalTransactionStateException("The transaction has ended"));
        }
        intercept();
        CompletableFuture<?> result = lastStep.thenRunAsync(step, WORKERS);
        lastStep = result.handle((done, failure) -> true);
        return result;
    }

    private @Nullable Object onConnection(MethodInvocation call) throws Throwable {
        return switch (call.getMethod().getName()) {
            case "createStatement" -> gated(Statement.class, call.proceed());
            case "createBatch" -> gated(Batch.class, call.proceed());
            case "createSavepoint" ->
                passed().then(Mono.fromRunnable(() -> transaction.setSavepoint(savepointOf(call))))
                        .thenMany(later(call));
            case "rollbackTransactionToSavepoint" ->
                idle(false)
                        .then(Mono.fromRunnable(() -> transaction.rollBackTo(savepointOf(call))))
                        .thenMany(later(call));
            case "commitTransaction" -> idle(true).then(unlessRefused()).thenMany(later(call));
            case "rollbackTransaction", "close" -> idle(true).thenMany(later(call));
            default -> call.proceed();
        };
    }

    private static Object savepointOf(MethodInvocation call) {
        return requireNonNull(call.getArguments()[0]);
    }

    private <T> T gated(Class<T> type, @Nullable Object statement) {
        return Types.intercept(
                type,
                type.cast(requireNonNull(statement)),
                call -> call.getMethod().getName().equals("execute") ? passed().thenMany(later(call)) : call.proceed());
    }

    /** Some drivers do their work as soon as they are called. */
    private static Flux<Object> later(MethodInvocation call) {
        return Flux.<Object>defer(() -> Flux.from((Publisher<?>)
                requireNonNull(ReflectionUtils.invokeMethod(call.getMethod(), call.getThis(), call.getArguments()))));
    }

    /** Starts the steps that wait for a statement, and ends as they do. */
    private Mono<Void> passed() {
        return Mono.deferContextual(context -> {
            subscriber = context;
            startWaiting();
            return idle(false).then(unlessRefused());
        });
    }

    private synchronized void startWaiting() {
        if (!waiting.isEmpty()) {
            List<Runnable> due = List.copyOf(waiting);
            waiting.clear();
            var unused = start(() -> {
                try {
                    due.forEach(Runnable::run);
                } catch (RuntimeException e) {
                    refusal = e;
                }
            });
        }
    }

    private Mono<Void> idle(boolean ends) {
        return Mono.fromFuture(() -> lastStep(ends), true).then();
    }

    private synchronized CompletableFuture<?> lastStep(boolean ends) {
        ending |= ends;
        return lastStep;
    }

    private Mono<Void> unlessRefused() {
        return Mono.defer(() -> refusal == null ? Mono.empty() : Mono.error(refusal));
    }
}
