package io.github.distlock.simulation;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.internal.Namespace;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.Types;
import io.github.distlock.internal.checkout.Checkout;
import io.github.distlock.internal.jdbc.JdbcProperties;
import io.github.distlock.internal.jdbc.Table;
import io.github.distlock.internal.ledger.Ledger;
import io.github.distlock.internal.ledger.LedgerStock;
import io.github.distlock.internal.stock.Catalog;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.internal.stock.StockProperties;
import io.github.distlock.internal.transaction.CallersDatabases;
import io.github.distlock.internal.transaction.DynamicDataSources;
import io.github.distlock.internal.transaction.ThreadTransactions;
import io.github.distlock.internal.transaction.TransactionManagers;
import io.github.distlock.stock.CheckoutTemplate;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.transaction.support.TransactionTemplate;

/** One instance with the real ledger, on H2 and a Redis in memory. Others run before each of its requests and statements, and it can die there. */
final class LedgerSeller implements Scheduler {
    final TransactionTemplate transactions;
    final JdbcTemplate jdbc;
    private final LedgerSale sale;
    private final Turns turns;
    private final Ledger ledger;
    private final Checkout carts;
    private final List<Connection> connections = new ArrayList<>();
    private boolean inTimer;
    private boolean dead;

    /** Ends a dead instance's threads. */
    static final class Died extends Error {
        private static final long serialVersionUID = 1L;
    }

    LedgerSeller(LedgerSale sale, Turns turns) {
        this.sale = sale;
        this.turns = turns;
        DataSource source = new AbstractDataSource() {
            @Override
            public Connection getConnection() throws SQLException {
                step();
                Connection real = DriverManager.getConnection(sale.url);
                connections.add(real);
                return Types.intercept(Connection.class, real, call -> onConnection(real, call));
            }

            @Override
            public Connection getConnection(String user, String password) throws SQLException {
                return getConnection();
            }
        };
        DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
        JdbcTransactionManager manager = new JdbcTransactionManager(source);
        beans.registerSingleton("manager", manager);
        new TransactionManagers().watch(beans);
        transactions = new TransactionTemplate(manager);
        jdbc = new JdbcTemplate(source);
        StockContext context = new StockContext(
                sale.store(this::step),
                new StockProperties(Duration.ofDays(7), true, StockProperties.Store.AUTO),
                Duration.ofSeconds(3),
                this,
                sale.random);
        JdbcProperties tables =
                new JdbcProperties(true, JdbcProperties.InitializeSchema.ALWAYS, "distlock_", Duration.ofDays(7));
        ledger = new Ledger(
                context,
                new Table.Settings(tables, Namespace.NONE, Duration.ofSeconds(1), () -> {}, this),
                new CallersDatabases(new ThreadTransactions(beans.getBeanProvider(DynamicDataSources.class)), beans),
                Telemetry.NONE);
        carts = new Checkout(context, new Catalog(context), Telemetry.NONE);
    }

    LedgerStock stock() {
        return ledger.stock().orElseThrow();
    }

    CheckoutTemplate checkout() {
        return ledger.checkout(carts).orElseThrow();
    }

    boolean isDead() {
        return dead;
    }

    /** The database rolls back what it had open. */
    void kill() {
        dead = true;
        connections.forEach(JdbcUtils::closeConnection);
        sale.rowLocks.values().removeAll(connections);
    }

    @Override
    public long now() {
        return turns.now();
    }

    @Override
    public Future<?> at(Timer kind, long instant, Runnable task) {
        return turns.at(instant, () -> {
            inTimer = true;
            try {
                if (!dead) {
                    task.run();
                }
            } finally {
                inTimer = false;
            }
        });
    }

    /** What a caller would wait for runs on its own thread. */
    @Override
    public void offload(Runnable task) {
        if (inTimer) {
            turns.start(() -> assertThat(catchThrowable(task::run)).matches(failure -> failure == null || dead));
        } else {
            task.run();
        }
    }

    @Override
    public CompletableFuture<Boolean> pause(Timer kind, long nanos) {
        turns.sleep(nanos);
        return completedFuture(true);
    }

    private void step() {
        if (!dead) {
            turns.sleep(sale.delay());
            sale.maybeStrike(this);
        }
        if (dead) {
            throw new Died();
        }
    }

    private Object onConnection(Connection real, MethodInvocation call) throws Throwable {
        String method = call.getMethod().getName();
        if (method.equals("commit")) {
            step();
        }
        Object result = call.proceed();
        if (method.matches("commit|rollback|close")) {
            sale.rowLocks.values().removeIf(real::equals);
        }
        if (!(result instanceof PreparedStatement statement)
                || call.getArguments()[0].toString().contains("lock_timeout")) {
            return result;
        }
        boolean locks = call.getArguments()[0].toString().matches("(insert|update|delete).*|.* for update");
        List<String> texts = new ArrayList<>();
        return Types.intercept(PreparedStatement.class, statement, use -> {
            if (use.getMethod().getName().equals("setObject") && use.getArguments()[1] instanceof String text) {
                texts.add(text);
            } else if (use.getMethod().getName().startsWith("execute")) {
                step();
                if (locks && !texts.isEmpty()) {
                    lock(texts.get(0), real);
                }
            }
            return use.proceed();
        });
    }

    /** H2 would wait on the real clock, so the rows are locked here. A row's id is the first text in each of the ledger's writes. */
    private void lock(String row, Connection owner) throws SQLTimeoutException {
        long end = now() + SECONDS.toNanos(3);
        while (!sale.rowLocks.computeIfAbsent(row, free -> owner).equals(owner)) {
            if (now() > end) {
                throw new SQLTimeoutException("The row stays locked");
            }
            turns.sleep(MILLISECONDS.toNanos(10));
            step();
        }
    }
}
