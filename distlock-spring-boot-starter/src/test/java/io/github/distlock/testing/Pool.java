package io.github.distlock.testing;

import static java.util.Objects.requireNonNullElse;

import com.zaxxer.hikari.HikariDataSource;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** A real pool, whose commits a test can hold up or cut short. */
public final class Pool extends DelegatingDataSource implements AutoCloseable {
    public final AtomicInteger taken = new AtomicInteger();
    public final AtomicInteger statements = new AtomicInteger();
    private final HikariDataSource pool = new HikariDataSource();
    private final AtomicReference<Runnable> beforeCommit = new AtomicReference<>();
    private final AtomicBoolean losesReply = new AtomicBoolean();
    private volatile Runnable beforeEachStatement = () -> {};
    private volatile Runnable beforeEachCommit = () -> {};

    public Pool(String url, int size, boolean autoCommit) {
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(size);
        pool.setMinimumIdle(0);
        pool.setAutoCommit(autoCommit);
        setTargetDataSource(pool);
    }

    /** The step runs after the commit check, where a holder's pause does harm. */
    public void beforeNextCommit(Runnable step) {
        beforeCommit.set(step);
    }

    public void beforeEachCommit(Runnable step) {
        beforeEachCommit = step;
    }

    public void beforeEachStatement(Runnable step) {
        beforeEachStatement = step;
    }

    public void loseNextCommitsReply() {
        losesReply.set(true);
    }

    /** Before its first connection. */
    public Pool givingUpAfter(Duration time) {
        pool.setConnectionTimeout(time.toMillis());
        return this;
    }

    /** Opens all its connections with the first. A pool that grows on demand can miss one of several callers that come at once. */
    public Pool filled() {
        pool.setMinimumIdle(pool.getMaximumPoolSize());
        return this;
    }

    public int active() {
        return pool.isRunning() ? pool.getHikariPoolMXBean().getActiveConnections() : 0;
    }

    @Override
    public Connection getConnection() throws SQLException {
        taken.incrementAndGet();
        Connection real = super.getConnection();
        return (Connection) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Connection.class}, (proxy, method, args) -> {
                    if (method.getName().equals("prepareStatement")) {
                        statements.incrementAndGet();
                        beforeEachStatement.run();
                    } else if (method.getName().equals("commit")) {
                        commit(real);
                        return null;
                    }
                    try {
                        return method.getName().equals("equals") ? proxy == args[0] : method.invoke(real, args);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }

    @Override
    public void close() {
        pool.close();
    }

    private void commit(Connection real) throws SQLException {
        requireNonNullElse(beforeCommit.getAndSet(null), beforeEachCommit).run();
        real.commit();
        if (losesReply.getAndSet(false)) {
            throw new SQLTransientConnectionException("The connection was reset", "08006");
        }
    }
}
