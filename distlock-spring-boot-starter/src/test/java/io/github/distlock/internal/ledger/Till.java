package io.github.distlock.internal.ledger;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;

import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Pool;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionCallback;
import org.springframework.transaction.support.TransactionTemplate;

/** One instance of a shop with a database, and no setting of distlock's. */
final class Till implements AutoCloseable {
    final Pool pool;
    final App app;
    final JdbcTemplate jdbc;
    final StockTemplate stock;
    final StockAdmin admin;
    final CheckoutTemplate checkout;
    final JdbcTransactionManager manager;

    /** A transaction that stays open on a thread of its own. */
    record Open<T>(T result, CompletableFuture<Boolean> commits, Future<?> ended) {
        void end(boolean commit) {
            commits.complete(commit);
            finish(ended);
        }
    }

    Till(String url, Object... parts) {
        this(new Pool(url, 8, true), parts);
    }

    Till(Pool pool, Object... parts) {
        this.pool = pool.filled();
        manager = new JdbcTransactionManager(pool);
        jdbc = new JdbcTemplate(pool);
        app = new App(App.NO_DATA_LOSS, App.bean(JdbcTransactionManager.class, manager), List.of(parts));
        stock = app.stock();
        admin = app.get(StockAdmin.class);
        checkout = app.checkout();
    }

    <T> T commit(Supplier<T> work) {
        return with(template -> {}, status -> work.get());
    }

    <T> T rollBack(Supplier<T> work) {
        return with(template -> {}, undone(work));
    }

    /** Inside a transaction: does the work, and goes back to a savepoint. */
    <T> T undoNested(Supplier<T> work) {
        return with(
                template -> template.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED), undone(work));
    }

    <T> T with(Consumer<TransactionTemplate> settings, TransactionCallback<T> work) {
        TransactionTemplate template = new TransactionTemplate(manager);
        settings.accept(template);
        return template.execute(work);
    }

    <T> Open<T> begin(Supplier<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        CompletableFuture<Boolean> commits = new CompletableFuture<>();
        CompletableFuture<?> ended = inThread(() -> with(template -> {}, status -> {
            result.complete(work.get());
            if (!finish(commits)) {
                status.setRollbackOnly();
            }
            return true;
        }));
        ended.exceptionally(failure -> {
            result.completeExceptionally(failure);
            return null;
        });
        return new Open<>(finish(result), commits, ended);
    }

    @Override
    public void close() {
        app.close();
        pool.close();
    }

    private static <T> TransactionCallback<T> undone(Supplier<T> work) {
        return status -> {
            status.setRollbackOnly();
            return work.get();
        };
    }
}
