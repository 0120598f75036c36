package io.github.distlock.internal.database;

import static java.util.Objects.requireNonNull;

import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.IsolationLevel;
import io.r2dbc.spi.R2dbcException;
import io.r2dbc.spi.Readable;
import io.r2dbc.spi.Result;
import io.r2dbc.spi.Statement;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.r2dbc.connection.ConnectionFactoryUtils;
import org.springframework.r2dbc.core.binding.BindMarkers;
import org.springframework.r2dbc.core.binding.BindMarkersFactoryResolver;
import org.springframework.util.function.ThrowingFunction;
import reactor.core.publisher.Flux;

/** An R2DBC connection as a {@link Link}, for a thread that may block. */
public record R2dbcLink(Connection connection, ConnectionFactory factory) implements Link {
    private static final Pattern MARKER = Pattern.compile("\\?");

    private record ResultRow(Readable row) implements Row {
        @Override
        public String text(int column) {
            return String.valueOf(row.get(column - 1));
        }

        @Override
        public long number(int column) {
            return ((Number) requireNonNull(row.get(column - 1))).longValue();
        }

        @Override
        public byte @Nullable [] bytes(int column) {
            return row.get(column - 1, byte[].class);
        }
    }

    void inTransaction(Consumer<Link> work) {
        await(connection.beginTransaction());
        try {
            work.accept(this);
        } catch (RuntimeException e) {
            Flux.from(connection.rollbackTransaction()).onErrorComplete().blockLast();
            throw e;
        }
        await(connection.commitTransaction());
    }

    @Override
    public String product() {
        return factory.getMetadata().getName();
    }

    @Override
    public Object place() {
        return factory;
    }

    @Override
    public boolean isInMemory() {
        return product().equals("H2");
    }

    @Override
    public int isolation() {

        IsolationLevel level = connection.getTransactionIsolationLevel();
        if (IsolationLevel.SERIALIZABLE.equals(level)) {
            return java.sql.Connection.TRANSACTION_SERIALIZABLE;
        }
        // A driver may not know its level, and a snapshot is safe to assume.
        return IsolationLevel.READ_COMMITTED.equals(level)
                ? java.sql.Connection.TRANSACTION_READ_COMMITTED
                : java.sql.Connection.TRANSACTION_REPEATABLE_READ;
    }

    @Override
    public int update(String text, List<@Nullable Object> args) throws SQLException {
        return run(text, args, Result::getRowsUpdated).stream()
                .mapToInt(Long::intValue)
                .sum();
    }

    @Override
    public <T> List<T> query(String text, List<@Nullable Object> args, Reader<T> reader) throws SQLException {
        ThrowingFunction<Readable, T> read = row -> reader.read(new ResultRow(row));
        return run(text, args, result -> result.map(read));
    }

    @Override
    public void undoable(Runnable work, Runnable ifNotUndone) {
        String savepoint = "distlock_" + Long.toHexString(System.identityHashCode(work));
        try {
            await(connection.createSavepoint(savepoint));
            work.run();
        } catch (RuntimeException e) {
            try {
                await(connection.rollbackTransactionToSavepoint(savepoint));
            } catch (RuntimeException gone) {
                e.addSuppressed(gone);
                ifNotUndone.run();
            }
            throw e;
        }
        await(connection.releaseSavepoint(savepoint));
    }

    @Override
    public void restart(boolean commit) {
        await(commit ? connection.commitTransaction() : connection.rollbackTransaction());
        await(connection.beginTransaction());
    }

    @Override
    public RuntimeException failure(SQLException e) {
        return ConnectionFactoryUtils.convertR2dbcException(
                "distlock", null, (R2dbcException) requireNonNull(e.getCause()));
    }

    private <T> List<T> run(String text, List<@Nullable Object> args, Function<Result, Publisher<T>> values)
            throws SQLException {
        BindMarkers markers = BindMarkersFactoryResolver.resolve(factory).create();
        try {
            Statement statement = connection.createStatement(MARKER.matcher(text)
                    .replaceAll(
                            marker -> Matcher.quoteReplacement(markers.next().getPlaceholder())));
            for (int i = 0; i < args.size(); i++) {
                Object arg = args.get(i);
                statement = arg == null ? statement.bindNull(i, byte[].class) : statement.bind(i, arg);
            }
            return requireNonNull(Flux.from(statement.execute())
                    .concatMap(values)
                    .collectList()
                    .block());
        } catch (R2dbcException e) {
            throw new SQLException(e.getMessage(), e.getSqlState(), e.getErrorCode(), e);
        }
    }

    private static void await(Publisher<Void> step) {
        Flux.from(step).blockLast();
    }
}
