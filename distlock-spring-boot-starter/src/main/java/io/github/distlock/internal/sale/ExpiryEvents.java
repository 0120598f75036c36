package io.github.distlock.internal.sale;

import static io.github.distlock.internal.Futures.await;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.internal.LogText;
import io.github.distlock.internal.OnceAMinute;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.checkout.Checkout;
import io.github.distlock.internal.checkout.Expiries;
import io.github.distlock.internal.checkout.Order;
import io.github.distlock.internal.checkout.Orders;
import io.github.distlock.internal.checkout.Phase;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.stock.CartExpiredEvent;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.log.LogAccessor;

/** Takes expired carts from their queues to the application's listeners, a few at a time. */
@Lazy // It asks Redis from the moment that it exists.
public final class ExpiryEvents implements AutoCloseable {
    public static final Timer DELIVERY = new Timer("expired carts are taken to their listeners");
    public static final Timer RENEWAL = new Timer("the lease on an expired cart's event is renewed");

    private static final LogAccessor log = new LogAccessor(ExpiryEvents.class);

    /** Fewer than a default pool has connections, so that many expiries at once leave some to the buyers. */
    private static final int LANES = 4;

    /** The most that a lane takes from one queue before it goes on to the next. */
    private static final int TURN = 100;

    private static final long PAUSE = MILLISECONDS.toNanos(500);

    private final StockContext context;
    private final Scheduler clock;
    private final Stores stores;
    private final Checkout checkout;
    private final Expiries expiries;
    private final ExpiryListeners listeners;
    private final AtomicInteger nextBucket = new AtomicInteger();
    private final OnceAMinute warnings = new OnceAMinute();
    private volatile boolean closed;

    public ExpiryEvents(StockContext context, Stores stores, Checkout checkout, ExpiryListeners listeners) {
        this.context = context;
        this.clock = context.clock();
        this.stores = stores;
        this.checkout = checkout;
        this.expiries = checkout.settlement().expiries();
        this.listeners = listeners;
        for (int lane = 0; lane < LANES; lane++) {
            goOnAfter(0);
        }
    }

    @Override
    public void close() {
        closed = true;
    }

    private void goOnAfter(long pause) {
        if (!closed) {
            clock.after(DELIVERY, pause, () -> clock.offload(this::visitQueues));
        }
    }

    /** The lanes go round the queues together, so one whose listener hangs keeps no queue from the others. */
    private void visitQueues() {
        boolean busy = false;
        try {
            boolean listens = listeners.areReady() && await(expiries.areFor(listeners.nameTheEvent()));
            for (int visit = 0; listens && visit < Orders.BUCKETS / LANES; visit++) {
                int bucket = Math.floorMod(nextBucket.getAndIncrement(), Orders.BUCKETS);
                for (int taken = 0; taken < TURN && deliverNext(bucket); taken++) {
                    busy = true;
                }
            }
        } catch (RuntimeException e) {
            warn("Expired carts cannot be taken to their listeners for now", e);
        } finally {
            goOnAfter(busy ? 0 : PAUSE);
        }
    }

    private boolean deliverNext(int bucket) {
        String id = listeners.isRunning() ? await(expiries.claim(bucket)).orElse(null) : null;
        if (id == null) {
            return false;
        }
        Order record = await(checkout.orders().read(id, context.deadline()));
        if (record.phase() != Phase.EXPIRED || deliver(record)) {
            await(expiries.remove(id));
        } else {
            await(expiries.retryLater(id));
        }
        return true;
    }

    /** False if it has failed. A cart that has expired in Redis may still have been sold by a confirmation that was open then. */
    private boolean deliver(Order record) {
        CompletableFuture<Boolean> over = new CompletableFuture<>();
        renewUntil(over, record.id());
        try {
            OrderState order = stores.checkoutOf(record, checkout).status(record.id());
            if (order.status() == OrderStatus.EXPIRED) {
                listeners.tell(new CartExpiredEvent(record.id(), order));
            }
            return true;
        } catch (Throwable failure) {
            warn(
                    "The CartExpiredEvent of " + LogText.quoted(record.id()) + " has failed, and will come again",
                    failure);
            return false;
        } finally {
            over.complete(true);
            Thread.interrupted();
        }
    }

    private void renewUntil(CompletableFuture<Boolean> over, String id) {
        clock.unlessDone(over, RENEWAL, clock.now() + Expiries.LEASE.toNanos() / 5, () -> {
            if (!closed) {
                var unused = expiries.renew(id);
                renewUntil(over, id);
            }
        });
    }

    private void warn(String problem, Throwable cause) {
        if (listeners.isRunning() && warnings.allows(clock)) {
            log.warn(cause, problem);
        }
    }
}
