package io.github.distlock.internal.stock;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.redis.Durability;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.internal.stock.Claim.Outcome;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One claim's way to its verdict. Only a script on its home segment ever sells, and SOLD_OUT is said only after the
 * home was asked last, so it never hides a duplicate that has just succeeded. The last scan before it waits for the
 * replicas as a sale does, so it never rests on sales that a failover forgets.
 */
final class Deduction {
    /** How often an order relies on other threads' pulls, which may be too small for it, before it makes its own. */
    private static final int PATIENCE = 3;
    /** How often it pulls by the estimate, before it has all the segments read. */
    private static final int GUESSES = 2;

    private static final Script DEDUCT = Script.batched("stock/transfers", "stock/sales", "stock/deduct");

    private final StockRedis store;
    private final Scheduler clock;
    private final Item item;
    private final Pulls pulls;
    private final Estimate estimate;
    private final Ceiling ceiling;
    private final Segments segments;
    private final int home;
    private final Claim claim;
    private final long deadline;
    private final List<Object> args;
    /** How many pulls to the home had ended when it was last asked. */
    private long pulled;

    Deduction(StockRedis store, Catalog.Cached cached, Claim claim, long deadline) {
        this.store = store;
        this.clock = store.clock();
        this.item = cached.item();
        this.pulls = cached.pulls();
        this.estimate = cached.estimate();
        this.ceiling = cached.ceiling();
        this.segments = new Segments(store.redis(), cached, deadline);
        this.home = claim.home();
        this.claim = claim;
        this.deadline = deadline;
        this.args = claim.args(item.limit());
    }

    Outcome run() {
        return begin().get().orElseGet(this::gather);
    }

    /** Asks the home. The supplier waits for its answer, which is empty if units must be {@linkplain #gather gathered}. */
    Supplier<Optional<Outcome>> begin() {
        pulled = pulls.ended(home);
        boolean lacking = item.segments().size() == 1 || ceiling.isBelow(claim, clock.now());
        CompletableFuture<Reply> reply = send(List.of());
        return () -> Optional.ofNullable(outcome(reply))
                .or(() -> lacking ? Optional.of(Outcome.SOLD_OUT) : Optional.empty());
    }

    Outcome gather() {
        // After a sell-out, all who need a new count share one. They do not queue at their home for it.
        if (claim.since() != null && ceiling.wasBelow(claim.quantity())) {
            Outcome outcome = pullByScan(() -> !ceiling.wasBelow(claim.quantity()), halfTime());
            if (outcome != null) {
                return outcome;
            }
        }
        for (int round = 0; ; round++) {
            Lock pulling = pulls.lockOf(home);
            lockInTime(pulling);
            try {
                if (round >= PATIENCE || pulls.ended(home) == pulled) {
                    return pull();
                }
            } finally {
                pulling.unlock();
            }
            Optional<Outcome> outcome = begin().get();
            if (outcome.isPresent()) {
                return outcome.get();
            }
        }
    }

    private Outcome pull() {
        long halfTime = halfTime();
        try {
            for (int round = 1; ; round++) {
                long scans = estimate.scans();
                boolean patient = round <= PATIENCE;
                Outcome result = pullByEstimate();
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

    private @Nullable Outcome pullByEstimate() {
        Outcome result = null;
        for (int guess = 0; guess < GUESSES && result == null; guess++) {
            checkDeadline();
            Map<Integer, Long> wanted = estimate.reserve(home, claim.quantity());
            if (wanted.isEmpty()) {
                break;
            }
            result = askHome(segments.send(wanted, home));
        }
        return result;
    }

    /** @param scannedByAnother whether this round can leave it at what another thread has read meanwhile */
    private @Nullable Outcome pullByScan(BooleanSupplier scannedByAnother, long halfTime) {
        Scan scan = null;
        boolean soldOut;
        lockInTime(pulls.scanning());
        try {
            checkDeadline();
            soldOut = ceiling.isBelow(claim, clock.now());
            if (!soldOut && !scannedByAnother.getAsBoolean()) {
                long restocks = ceiling.restocks();
                long at = clock.now();
                scan = segments.scan(Durability.NONE);
                ceiling.noteCount(scan.total());
                soldOut = scan.total() < claim.quantity() && isShort(scan, restocks, at, halfTime);
            }
        } finally {
            pulls.scanning().unlock();
        }
        if (soldOut) {
            return requireNonNullElse(askHome(List.of()), Outcome.SOLD_OUT);
        }
        return scan != null && scan.total() >= claim.quantity()
                ? askHome(segments.gather(scan, home, claim.quantity()))
                : null;
    }

    /**
     * Reads the segments again, to rule out that refunds have made up the difference behind the first scan. Where they keep
     * that open for half the call's time, two short scans are enough.
     */
    private boolean isShort(Scan scan, long restocks, long at, long halfTime) {
        Scan later = segments.scan(store.durability());
        long most = scan.mostLeftBefore(later);
        ceiling.learn(most, at, restocks);
        return (at < halfTime ? most : later.total()) < claim.quantity();
    }

    private @Nullable Outcome askHome(List<String> transfers) {
        return outcome(send(transfers));
    }

    private CompletableFuture<Reply> send(List<String> transfers) {
        checkDeadline();
        List<Object> all = transfers.isEmpty()
                ? args
                : Stream.concat(args.stream(), transfers.stream()).toList();
        return store.send(DEDUCT, claim.keys(), all, deadline);
    }

    /** Null if the home has too few units. */
    private @Nullable Outcome outcome(CompletableFuture<Reply> reply) {
        String verdict = Futures.await(reply).text(0);
        return switch (verdict) {
            case "SHORT" -> null;
            case "GONE" -> throw new SegmentGoneException();
            case "DEDUCTED" -> {
                estimate.noteSale(home, claim.quantity());
                yield Outcome.DEDUCTED;
            }
            default -> Outcome.valueOf(verdict);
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

    private long halfTime() {
        return (clock.now() + deadline) / 2;
    }

    private void checkDeadline() {
        if (clock.now() >= deadline) {
            throw new StoreUnavailableException(
                    "The units of " + LogText.quoted(item.name())
                            + " could not be gathered in time (distlock.lua.timeout)",
                    null);
        }
    }
}
