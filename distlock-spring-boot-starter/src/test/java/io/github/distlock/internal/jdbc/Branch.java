package io.github.distlock.internal.jdbc;

import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.internal.database.Canceller;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Pool;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import io.github.distlock.testing.Timers;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** One instance of the {@link Bank}. No statement of it is cancelled until the test fires its timers. */
final class Branch implements AutoCloseable {
    final Timers timers = new Timers(Canceller.ROW_WAIT, CleanUp.CLEAN_UP);
    final App app;
    final Teller teller;
    final Bank.Ledger ledger;
    final Pool pool;
    private final boolean jpa;

    Branch(RedisProcess redis, SqlServer database, boolean jpa, Object... parts) {
        this.jpa = jpa;
        this.app = new App(
                redis,
                timers,
                "bank.url=" + database.url(),
                "distlock.lock.shutdown-timeout=0",
                // Else the driver would give the connection up before the test has fired the timer.
                "distlock.lock.attempt-timeout=" + (database.isMySql() ? "60s" : "1s"),
                Bank.class,
                jpa ? Bank.OnJpa.class : Bank.OnJdbc.class,
                Teller.class,
                List.of(parts));
        this.teller = app.get(Teller.class);
        this.ledger = app.get(Bank.Ledger.class);
        this.pool = app.context().getBean("dataSource", Pool.class);
    }

    <T> T inTransaction(Function<TransactionStatus, T> work) {
        return transaction().execute(work::apply);
    }

    <T> T inTransaction(int isolation, Function<TransactionStatus, T> work) {
        TransactionTemplate transaction = transaction();
        transaction.setIsolationLevel(isolation);
        return transaction.execute(work::apply);
    }

    <T> T inNewTransaction(Supplier<T> work) {
        TransactionTemplate transaction = transaction();
        transaction.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        return transaction.execute(status -> work.get());
    }

    TransactionTemplate transaction() {
        return new TransactionTemplate(app.context().getBean("transactionManager", PlatformTransactionManager.class));
    }

    /** With JPA it binds one entity manager for the whole request, as open-in-view does. */
    <T> T inRequest(Supplier<T> request) {
        if (!jpa) {
            return request.get();
        }
        EntityManagerFactory factory = app.get(EntityManagerFactory.class);
        try (EntityManager own = factory.createEntityManager()) {
            TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(own));
            return request.get();
        } finally {
            TransactionSynchronizationManager.unbindResource(factory);
        }
    }

    Account entity() {
        return SharedEntityManagerCreator.createSharedEntityManager(app.get(EntityManagerFactory.class))
                .find(Account.class, 1L);
    }

    IdempotencyTemplate idempotency() {
        return app.get(IdempotencyTemplate.class);
    }

    @Override
    public void close() {
        app.close();
    }
}
