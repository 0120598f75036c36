package io.github.distlock.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.JdbcLink;
import io.github.distlock.internal.database.Link;
import io.github.distlock.internal.database.Pools;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;

/**
 * The database behind a {@code DataSource}, which may route, or switch schemas.
 *
 * @param place null for wherever the source leads the calling thread
 */
record SourceDatabase(DataSource source, @Nullable Object place) implements JdbcDatabase {
    /** Unwrapped as Spring's managers do, or it would pass for another database, and lend the transaction's own connection. */
    static SourceDatabase of(DataSource source) {
        return new SourceDatabase(
                source instanceof TransactionAwareDataSourceProxy proxy
                        ? requireNonNull(proxy.getTargetDataSource())
                        : source,
                null);
    }

    @Override
    public void open(Consumer<JdbcLink> work) throws SQLException {
        try (Connection connection = connect(source)) {
            JdbcLink link = new JdbcLink(connection);
            work.accept(
                    place == null
                            ? link
                            : link.at(place)
                                    .orElseThrow(() -> new DistlockException(
                                            "The data source leads to another server on this thread")));
        }
    }

    @Override
    public void connectSoon(Consumer<Link> work) {
        if (place == null && !isFixed()) {
            connect(work);
        } else {
            connectAt(place, work);
        }
    }

    @Override
    public boolean isFixed() {
        return Pools.isPlain(source);
    }

    @Override
    public boolean routesLate() {
        return source instanceof LazyConnectionDataSourceProxy lazy
                && lazy.getTargetDataSource() != null
                && !Pools.isPlain(lazy.getTargetDataSource());
    }

    @Override
    public Database target() {
        return isFixed() ? this : new SourceDatabase(JdbcDatabase.apart(() -> Routes.targetOf(source)), place);
    }

    @Override
    public Database pinnedTo(Link link) {
        return isFixed() ? this : new SourceDatabase(JdbcDatabase.apart(() -> Routes.targetOf(source)), link.place());
    }

    /** A wrapper that switches schemas may insist on a tenant, which only the callers' threads have. */
    private Connection connect(DataSource through) throws SQLException {
        try {
            return through.getConnection();
        } catch (RuntimeException e) {
            if (place != null && through instanceof DelegatingDataSource proxy && proxy.getTargetDataSource() != null) {
                return connect(proxy.getTargetDataSource());
            }
            throw e;
        }
    }
}
