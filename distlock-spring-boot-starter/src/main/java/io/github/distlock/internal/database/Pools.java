package io.github.distlock.internal.database;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.pool.GetConnectionTimeoutException;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import com.zaxxer.hikari.util.DriverDataSource;
import io.github.distlock.internal.Types;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.sql.Statement;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** What distlock knows of HikariCP and Druid. Neither need be there. */
public final class Pools {
    private static final boolean HIKARI = Types.isPresent("com.zaxxer.hikari.HikariDataSource");
    private static final boolean DRUID = Types.isPresent("com.alibaba.druid.pool.DruidDataSource");
    private static final long PATIENCE_MILLIS = 250;

    private Pools() {}

    /** Whether it is one of those itself, and so neither routes nor switches schemas. */
    public static boolean isPlain(DataSource source) {
        String type = source.getClass().getName();
        return type.startsWith("com.zaxxer.hikari.") || type.startsWith("com.alibaba.druid.");
    }

    /** A connection of the pool behind the source, or a new one with its settings if it has none to spare. Null for other pools. */
    public static @Nullable Connection connectSoon(DataSource source) throws SQLException {
        if (HIKARI && source.isWrapperFor(HikariDataSource.class)) {
            return Hikari.connect(source.unwrap(HikariDataSource.class));
        }
        return DRUID && source.isWrapperFor(DruidDataSource.class)
                ? Druid.connect(source.unwrap(DruidDataSource.class))
                : null;
    }

    /** Whether so many connections are half or more of the pool behind the source, and a thread waits for that. True for other pools. */
    public static boolean isStarvedBy(DataSource source, int kept) {
        try {
            if (HIKARI && source.isWrapperFor(HikariDataSource.class)) {
                HikariDataSource pool = source.unwrap(HikariDataSource.class);
                return 2 * kept >= pool.getMaximumPoolSize()
                        && pool.getHikariPoolMXBean().getThreadsAwaitingConnection() > 0;
            } else if (DRUID && source.isWrapperFor(DruidDataSource.class)) {
                DruidDataSource pool = source.unwrap(DruidDataSource.class);
                return 2 * kept >= pool.getMaxActive() && pool.getWaitThreadCount() > 0;
            }
            return true;
        } catch (SQLException | RuntimeException notStartedOrNeedsATenant) {
            return false;
        }
    }

    /** Each is a class of its own, since the verifier would load its types. */
    private static final class Druid {
        static Connection connect(DruidDataSource pool) throws SQLException {
            try {
                if (pool.getActiveCount() < pool.getMaxActive()) {
                    return pool.getConnection(PATIENCE_MILLIS);
                }
            } catch (GetConnectionTimeoutException anotherWasFaster) {
                // It is full after all.
            }
            return pool.createPhysicalConnection().getPhysicalConnection();
        }
    }

    private static final class Hikari {
        static @Nullable Connection connect(HikariDataSource settings) throws SQLException {
            if (!(settings.getHikariPoolMXBean() instanceof HikariPool pool) || settings.getJdbcUrl() == null) {
                return null;
            }
            try {
                if (pool.getActiveConnections() < settings.getMaximumPoolSize()) {
                    return pool.getConnection(PATIENCE_MILLIS);
                }
            } catch (SQLTransientConnectionException anotherWasFaster) {
                // It is full after all.
            }
            Connection connection = new DriverDataSource(
                            settings.getJdbcUrl(),
                            settings.getDriverClassName(),
                            settings.getDataSourceProperties(),
                            settings.getUsername(),
                            settings.getPassword())
                    .getConnection();
            if (settings.getConnectionInitSql() != null) {
                try (Statement statement = connection.createStatement()) {
                    statement.execute(settings.getConnectionInitSql());
                } catch (SQLException e) {
                    connection.close();
                    throw e;
                }
            }
            return connection;
        }
    }
}
