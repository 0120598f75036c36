package io.github.distlock.internal.database;

import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import com.zaxxer.hikari.util.DriverDataSource;
import io.github.distlock.internal.Types;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** What distlock knows of HikariCP and Druid. Neither need be there. */
public final class Pools {
    private static final boolean HIKARI = Types.isPresent("com.zaxxer.hikari.HikariDataSource");
    private static final boolean DRUID = Types.isPresent("com.alibaba.druid.pool.DruidDataSource");

    private Pools() {}

    /** Whether it is one of those itself, and so neither routes nor switches schemas. */
    public static boolean isPlain(DataSource source) {
        String type = source.getClass().getName();
        return type.startsWith("com.zaxxer.hikari.") || type.startsWith("com.alibaba.druid.");
    }

    /** A new connection with the settings of the pool behind the source, if that has none to spare. Else null. */
    public static @Nullable Connection besideFullPool(DataSource source) throws SQLException {
        if (HIKARI && source.isWrapperFor(HikariDataSource.class)) {
            return Hikari.beside(source.unwrap(HikariDataSource.class));
        }
        if (DRUID && source.isWrapperFor(DruidDataSource.class)) {
            DruidDataSource pool = source.unwrap(DruidDataSource.class);
            return pool.getActiveCount() + pool.getWaitThreadCount() < pool.getMaxActive()
                    ? null
                    : pool.createPhysicalConnection().getPhysicalConnection();
        }
        return null;
    }

    /** A class of its own, since the verifier would load these types. */
    private static final class Hikari {
        static @Nullable Connection beside(HikariDataSource pool) throws SQLException {
            HikariPoolMXBean use = pool.getHikariPoolMXBean();
            if (use == null
                    || pool.getJdbcUrl() == null
                    || use.getActiveConnections() + use.getThreadsAwaitingConnection() < pool.getMaximumPoolSize()) {
                return null;
            }
            Connection connection = new DriverDataSource(
                            pool.getJdbcUrl(),
                            pool.getDriverClassName(),
                            pool.getDataSourceProperties(),
                            pool.getUsername(),
                            pool.getPassword())
                    .getConnection();
            if (pool.getConnectionInitSql() != null) {
                try (Statement statement = connection.createStatement()) {
                    statement.execute(pool.getConnectionInitSql());
                } catch (SQLException e) {
                    connection.close();
                    throw e;
                }
            }
            return connection;
        }
    }
}
