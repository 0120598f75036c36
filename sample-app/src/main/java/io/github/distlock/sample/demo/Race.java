package io.github.distlock.sample.demo;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.github.distlock.sample.sellers.Seller;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One seller under a rush of buyers, each of whom wants one unit. Reading its progress never waits for a store. */
final class Race {
    private static final int AT_ONCE = 32;

    /** How often the units are counted after the last buyer, if the store does not answer. */
    private static final int LAST_TRIES = 5;

    private final String strategy;
    private final Seller seller;
    private final String sku;
    private final int stock;
    private final int buyers;
    private final Tally tally;
    private volatile State state = State.STARTING;
    private volatile boolean stopping;
    private volatile @Nullable Long left;
    private volatile long soldAndLeft;

    enum State {
        STARTING,
        SELLING,
        STOPPING,
        STOPPED,
        DONE
    }

    /**
     * A race so far.
     *
     * @param left the seller's own count; null while that is not known
     * @param oversold the units that came from nowhere: by so many, those that are sold and left exceed the stock
     */
    record Progress(
            String strategy,
            State state,
            int stock,
            int buyers,
            @Nullable Long left,
            long oversold,
            @JsonUnwrapped Tally.Figures figures) {}

    Race(String strategy, Seller seller, String sku, int stock, int buyers) {
        this.strategy = strategy;
        this.seller = seller;
        this.sku = sku;
        this.stock = stock;
        this.buyers = buyers;
        this.tally = new Tally(buyers);
    }

    void prepare() {
        seller.prepare();
        seller.reset(sku, stock);
    }

    void start() {
        state = State.SELLING;
        AtomicInteger waiting = new AtomicInteger(buyers);
        CountDownLatch busy = new CountDownLatch(AT_ONCE);
        for (int i = 0; i < AT_ONCE; i++) {
            new Thread(() -> {
                        while (!stopping && waiting.getAndDecrement() > 0) {
                            tally.count(() -> seller.sell(sku, 1).sold());
                        }
                        busy.countDown();
                    })
                    .start();
        }
        new Thread(() -> watch(busy)).start();
    }

    /** The buyers who are being served still get their answers. */
    void stop() {
        stopping = true;
    }

    /** Ends a race that could not be prepared. */
    void abandon() {
        state = State.STOPPED;
    }

    boolean isOver() {
        return state == State.STOPPED || state == State.DONE;
    }

    Progress progress() {
        // The state is read first, so a race that is over has its last figures.
        State now = stopping && !isOver() ? State.STOPPING : state;
        Tally.Figures figures = tally.figures();
        return new Progress(
                strategy,
                now,
                stock,
                buyers,
                left,
                Math.max(0, Math.max(figures.sold(), soldAndLeft) - stock),
                figures);
    }

    private void watch(CountDownLatch busy) {
        try {
            for (int lastCounts = 0; lastCounts == 0 || (left == null && lastCounts < LAST_TRIES); ) {
                lastCounts += busy.await(100, MILLISECONDS) ? 1 : 0;
                // In this order, a sale in between never passes for a unit too many.
                int sold = tally.figures().sold();
                Long counted = Seller.ifKnown(() -> seller.unsold(sku));
                left = counted;
                soldAndLeft = counted == null ? soldAndLeft : sold + counted;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            state = tally.figures().served() < buyers ? State.STOPPED : State.DONE;
        }
    }
}
