package io.github.distlock.internal.checkout;

import io.github.distlock.internal.redis.Script;
import io.github.distlock.internal.stock.StockContext;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * The queues of expired orders that wait for a listener.
 *
 * <p>Invariant: an order enters its queue in the script that settles it, and leaves it only after a listener has returned. Whoever delivers
 * it has a lease, so it is due again if that instance dies.
 */
public final class Expiries {
    public static final Duration LEASE = Duration.ofSeconds(10);

    /** Where there is a listener, an order waits at least so long for it, however soon orders are forgotten. */
    static final Duration LEAST_LIFE = Duration.ofDays(1);

    private static final Script TOLD = Script.batched("checkout/orders", "checkout/queue", "checkout/told");

    private static final Script LISTENERS = Script.load("checkout/listeners");

    private final StockContext context;
    private volatile boolean hasListener;

    Expiries(StockContext context) {
        this.context = context;
    }

    /**
     * Whether this instance is to take orders from the queues. A listener for all events may not care for them, so it gets none while some
     * application has a listener that names them.
     */
    public CompletableFuture<Boolean> areFor(boolean named) {
        hasListener = true;
        return context.store()
                .run(
                        LISTENERS,
                        List.of("distlock:checkout:listeners"),
                        List.of(named ? life().toMillis() : 0),
                        context.deadline())
                .thenApply(reply -> named || reply.number(0) == 0);
    }

    /** The id of an order that is due, with a lease on it. */
    public CompletableFuture<Optional<String>> claim(int bucket) {
        return context.store()
                .run(Orders.DUE, List.of(Orders.queue(bucket)), List.of(1, LEASE.toMillis()), context.deadline())
                .thenApply(reply -> reply.texts().stream().findFirst());
    }

    public CompletableFuture<?> renew(String id) {
        return tell(id, life(), LEASE.toMillis());
    }

    /** The pause is as long as the order has been expired, from a second to a minute. */
    public CompletableFuture<?> retryLater(String id) {
        return tell(id, life(), "later");
    }

    public CompletableFuture<?> remove(String id) {
        return tell(id, context.orderTtl(), "");
    }

    /** How long an order stays in its queue with no attempt to deliver it. */
    Duration life() {
        return hasListener ? Collections.max(List.of(context.orderTtl(), LEAST_LIFE)) : context.orderTtl();
    }

    private CompletableFuture<?> tell(String id, Duration life, Object pause) {
        return context.store()
                .run(TOLD, Orders.keysWithQueue(id), List.of(id, life.toMillis(), pause), context.deadline());
    }
}
