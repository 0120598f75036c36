package io.github.distlock.internal.stock;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.redis.Durability;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOrder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One order's way to its verdict. Only a script on its home segment ever sells, and SOLD_OUT is said only after the
 * home was asked last, so it never hides a duplicate that has just succeeded. The last scan before it waits for the
 * replicas as a sale does, so it never rests on sales that a failover forgets.
 */
final class Deduction {
    /** How often an order relies on other threads' pulls, which may be too small for it, before it makes its own. */
    private static final int PATIENCE = 3;
    /** How often it pulls by the estimate, before it has all the segments read. */
    private static final int GUESSES = 2;

    private final Redis redis;
    private final Script deduct;
    private final Scheduler clock;
    private final Item item;
    private final Pulls pulls;
    private final Estimate estimate;
    private final Ceiling ceiling;
    private final Segments segments;
    private final int home;
    private final StockOrder order;
    private final long deadline;
    private final List<String> keys;
    private final List<Object> args;

    Deduction(
            Redis redis,
            Script deduct,
            Scheduler clock,
            Catalog.Cached cached,
            StockOrder order,
            Duration orderTtl,
            long deadline) {
        this.redis = redis;
        this.deduct = deduct;
        this.clock = clock;
        this.item = cached.item();
        this.pulls = cached.pulls();
        this.estimate = cached.estimate();
        this.ceiling = cached.ceiling();
        this.segments = new Segments(redis, cached, deadline);
        this.home = item.home(order);
        this.order = order;
        this.deadline = deadline;
        this.keys = item.keysOf(order);
        this.args = List.of(
                order.quantity(),
                Item.randomId(),
                orderTtl.toMillis(),
                requireNonNullElse(order.buyer(), ""),
                item.limit());
    }

    DeductResult run() {
        for (int round = 0; ; round++) {
            long pulled = pulls.ended(home);
            boolean lacking = item.segments().size() == 1 || ceiling.isBelow(order.quantity(), clock.now());
            DeductResult result = askHome(List.of());
            if (result != null || lacking) {
                return requireNonNullElse(result, DeductResult.SOLD_OUT);
            }
            Lock pulling = pulls.lockOf(home);
            lockInTime(pulling);
            try {
                if (round >= PATIENCE || pulls.ended(home) == pulled) {
                    return pull();
                }
            } finally {
                pulling.unlock();
            }
        }
    }

    private DeductResult pull() {
        long halfTime = (clock.now() + deadline) / 2;
        try {
            for (int round = 1; ; round++) {
                long scans = estimate.scans();
                boolean patient = round <= PATIENCE;
                DeductResult result = pullByEstimate();
                if (result == null) {
                    result = pullByScan(() -> patient && estimate.scans() != scans, halfTime);
                }
                if (result != null) {
                    return result;
                }
                // Orders with different homes that take the same units from each other must fall out of step.
                LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(MILLISECONDS.toNanos(Math.min(round, 20))));
            }
        } finally {
            pulls.countEnd(home);
        }
    }

    private @Nullable DeductResult pullByEstimate() {
        DeductResult result = null;
        for (int guess = 0; guess < GUESSES && result == null; guess++) {
            checkDeadline();
            Map<Integer, Long> wanted = estimate.reserve(home, order.quantity());
            if (wanted.isEmpty()) {
                break;
            }
            result = askHome(segments.send(wanted, home));
        }
        return result;
    }

    /** @param scannedByAnother whether this round can leave it at what another thread has read meanwhile */
    private @Nullable DeductResult pullByScan(BooleanSupplier scannedByAnother, long halfTime) {
        Scan scan = null;
        boolean soldOut;
        lockInTime(pulls.scanning());
        try {
            checkDeadline();
            soldOut = ceiling.isBelow(order.quantity(), clock.now());
            if (!soldOut && !scannedByAnother.getAsBoolean()) {
                long restocks = ceiling.restocks();
                long at = clock.now();
                scan = segments.scan(Durability.NONE);
                soldOut = scan.total() < order.quantity() && isShort(scan, restocks, at, halfTime);
            }
        } finally {
            pulls.scanning().unlock();
        }
        if (soldOut) {
            return requireNonNullElse(askHome(List.of()), DeductResult.SOLD_OUT);
        }
        return scan != null && scan.total() >= order.quantity()
                ? askHome(segments.gather(scan, home, order.quantity()))
                : null;
    }

    /**
     * Reads the segments again, to rule out that refunds have made up the difference behind the first scan. Where they keep
     * that open for half the call's time, two short scans are enough.
     */
    private boolean isShort(Scan scan, long restocks, long at, long halfTime) {
        Scan later = segments.scan(deduct.durability());
        long most = scan.mostLeftBefore(later);
        ceiling.learn(most, at, restocks);
        return (at < halfTime ? most : later.total()) < order.quantity();
    }

    /** Null if the home has too few units. */
    private @Nullable DeductResult askHome(List<String> transfers) {
        checkDeadline();
        List<Object> all = transfers.isEmpty()
                ? args
                : Stream.concat(args.stream(), transfers.stream()).toList();
        String verdict =
                Futures.await(redis.repeatable(deduct, keys, all, deadline)).text(0);
        return switch (verdict) {
            case "SHORT" -> null;
            case "GONE" -> throw new SegmentGoneException();
            case "OTHER_QUANTITY" ->
                throw new IllegalArgumentException("The order '" + order.orderId()
                        + "' was deducted with another quantity than " + order.quantity());
            case "DEDUCTED" -> {
                estimate.noteSale(home, order.quantity());
                yield DeductResult.DEDUCTED;
            }
            default -> DeductResult.valueOf(verdict);
        };
    }

    /** As every wait of a stock call, it outlasts an interrupt and keeps the flag. */
    private void lockInTime(Lock lock) {
        try {
            while (!lock.tryLock(deadline - clock.now(), NANOSECONDS)) {
                checkDeadline();
            }
        } catch (InterruptedException e) {
            try {
                lockInTime(lock);
            } finally {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void checkDeadline() {
        if (clock.now() >= deadline) {
            throw new StoreUnavailableException(
                    "The units of '" + item.name() + "' could not be gathered in time (distlock.lua.timeout)", null);
        }
    }
}
