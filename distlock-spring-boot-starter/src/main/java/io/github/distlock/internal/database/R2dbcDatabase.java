package io.github.distlock.internal.database;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.Types;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import io.r2dbc.spi.Wrapped;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.r2dbc.connection.lookup.AbstractRoutingConnectionFactory;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** The database of an R2DBC manager, or the target to which it routes one subscriber. */
public final class R2dbcDatabase implements Database {
    private static final Duration PATIENCE_WITH_POOL = Duration.ofMillis(100);

    private final ConnectionFactory factory;
    private final ContextView subscriber;

    /** It may block. */
    public R2dbcDatabase(ConnectionFactory factory, ContextView subscriber) {
        ConnectionFactory target = factory;
        while (target instanceof AbstractRoutingConnectionFactory) {
            Mono<?> choice = (Mono<?>) Types.call(target, "determineTargetConnectionFactory");
            target = (ConnectionFactory) requireNonNull(
                    requireNonNull(choice).contextWrite(subscriber).block());
        }
        this.factory = target;
        this.subscriber = subscriber;
    }

    public Link linkOn(Connection connection) {
        return new R2dbcLink(connection, factory);
    }

    @Override
    public void connect(Consumer<Link> work) {
        run(Mono.from(factory.create()), work);
    }

    /** A pool wraps the driver's own factory. */
    @Override
    public void connectBeside(Link held, Consumer<Link> work) {
        Mono<Connection> pooled = Mono.from(factory.create());
        run(
                factory instanceof Wrapped<?> pool && pool.unwrap() instanceof ConnectionFactory driver
                        ? pooled.timeout(PATIENCE_WITH_POOL, Mono.defer(() -> Mono.from(driver.create())))
                        : pooled,
                work);
    }

    @Override
    public boolean isFixed() {
        return true;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof R2dbcDatabase database && factory.equals(database.factory);
    }

    @Override
    public int hashCode() {
        return factory.hashCode();
    }

    private void run(Mono<Connection> source, Consumer<Link> work) {
        Connection connection = requireNonNull(source.contextWrite(subscriber).block());
        try {
            new R2dbcLink(connection, factory).inTransaction(work);
        } finally {
            Mono.from(connection.close()).block();
        }
    }
}
