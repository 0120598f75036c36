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
    public static final Duration LEASE = Duration.ofSeconds(5);

    /** Where there is a listener, an order waits at least so long for it, however soon orders are forgotten. */
    static final Duration LEAST_LIFE = Duration.ofDays(1);

    private static final Script TOLD = Script.batched("checkout/orders", "checkout/queue", "checkout/told");

    private final StockContext context;
    private volatile boolean hasListener;

    Expiries(StockContext context) {
        this.context = context;
    }

    /** The id of an order that is due, with a lease on it. */
    public CompletableFuture<Optional<String>> claim(int bucket) {
        hasListener = true;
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
