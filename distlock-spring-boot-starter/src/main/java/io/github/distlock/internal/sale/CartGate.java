package io.github.distlock.internal.sale;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.stock.Cart;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/** Lets carts begin only as fast as they end. A cart takes several steps, so with too many under way none would finish in time. */
final class CartGate {
    private static final int LINES = 2000;

    private final Semaphore lines = new Semaphore(LINES, true);
    private final long patience;

    /** @param timeout of which a cart may wait a third, before its own time begins */
    CartGate(Duration timeout) {
        this.patience = timeout.toNanos() / 3;
    }

    <T> T pass(Cart cart, Supplier<T> reservation) {
        int size = Math.min(LINES, cart.lines().size());
        if (!enter(size)) {
            throw new StoreUnavailableException(
                    "This instance is reserving too many carts at once, so this one was not sent. Try again", null);
        }
        try {
            return reservation.get();
        } finally {
            lines.release(size);
        }
    }

    /** An interrupt ends only a wait, and the flag is kept. */
    private boolean enter(int size) {
        try {
            return lines.tryAcquire(size, patience, NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return lines.tryAcquire(size);
        }
    }
}
