package io.github.distlock.internal.stock;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.redis.Durability;
import io.github.distlock.internal.redis.Script;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * One request's way to its result. Only a script on its home segment ever sells. SOLD_OUT needs two scans which show that too few units
 * were left from before the home was asked until after the call began. So it hides no duplicate that has just succeeded, and no top-up that has
 * returned. The later scan waits for the replicas as a sale does, so it never rests on sales that a failover forgets.
 */
public final class Deduction {
    /** How often an order relies on other orders' pulls, which may be too small for it, before it makes its own. */
    private static final int SHARED_PULLS = 3;

    /** How often it pulls by the estimate, before it has all the segments read. */
    private static final int GUESSES = 2;

    private static final Timer BACK_OFF = new Timer("an order that has lost its units to another pulls again");
    private static final Script DEDUCT =
            Script.batched("stock/transfers", "stock/sales", "stock/window", "stock/deduct");
    private static final Script ORDER = DEDUCT.sheddable();

    private final StockContext context;
    private final Scheduler clock;
    private final Item item;
    private final Queues queues;
    private final Estimate estimate;
    private final Catalog.Cached cached;
    private final Segments segments;
    private final int home;
    private final DeductRequest request;
    private final long deadline;
    private final long halfTime;

    /** How many pulls to the home had ended when it was last asked. */
    private volatile long pulled;

    /** Each {@link io.github.distlock.stock.DeductResult} is here by name. */
    public enum Result {
        DEDUCTED,
        ALREADY_DEDUCTED,
        SOLD_OUT,
        LIMIT_REACHED,
        CANCELLED,
        NOT_ON_SALE,
        OTHER_QUANTITY,
        /** Stands for a {@link SegmentGoneException}. */
        GONE,
        /** No result yet: the home has too few units. */
        SHORT
    }

    /** Lets one order at a time pull units to a segment, or read all the segments, for all who need that. A home's turn comes first. */
    record Queues(List<SerialQueue> homes, AtomicLongArray pullsEnded, SerialQueue scans) {
        Queues(int segments) {
            this(
                    Stream.generate(SerialQueue::new).limit(segments).toList(),
                    new AtomicLongArray(segments),
                    new SerialQueue());
        }
    }

    private interface Step extends Supplier<CompletableFuture<Result>> {}

    Deduction(StockContext context, Catalog.Cached cached, DeductRequest request, long deadline) {
        this.context = context;
        this.clock = context.clock();
        this.item = cached.item();
        this.queues = cached.queues();
        this.estimate = cached.estimate();
        this.cached = cached;
        this.segments = new Segments(context.store(), cached, deadline);
        this.home = request.home();
        this.request = request;
        this.deadline = deadline;
        this.halfTime = (clock.now() + deadline) / 2;
    }

    CompletableFuture<Result> run() {
        return ifShort(begin(), this::gather);
    }

    /** Asks the home. After SHORT, the units must be {@linkplain #gather gathered}. */
    CompletableFuture<Result> begin() {
        pulled = queues.pullsEnded().get(home);
        if (item.segments().size() == 1) {
            return askLast();
        }
        Scan last = cached.scans().last();
        return last != null && last.total() < request.quantity() ? askAndCount(last) : askHome(List.of());
    }

    CompletableFuture<Result> gather() {
        return queueAtHome(0);
    }

    private CompletableFuture<Result> queueAtHome(int round) {
        AtomicLongArray ended = queues.pullsEnded();
        Step pull = () -> pull(1).whenComplete((result, failure) -> ended.incrementAndGet(home));
        Step unlessShared = () -> round >= SHARED_PULLS || ended.get(home) == pulled ? pull.get() : stillShort();
        CompletableFuture<Result> turn = queues.homes().get(home).run(clock, deadline, this::timeOut, unlessShared);
        return ifShort(turn, () -> ifShort(begin(), () -> queueAtHome(round + 1)));
    }

    private CompletableFuture<Result> pull(int round) {
        long scans = estimate.scans();
        Step scan = () -> pullByScan(() -> round <= SHARED_PULLS && estimate.scans() != scans);
        // Orders with different homes that take the same units from each other must fall out of step.
        Step again = () -> clock.pause(BACK_OFF, context.random().nextLong(MILLISECONDS.toNanos(Math.min(round, 20))))
                .thenCompose(paused -> pull(round + 1));
        return ifShort(ifShort(pullByEstimate(GUESSES), scan), again);
    }

    private CompletableFuture<Result> pullByEstimate(int guesses) {
        checkDeadline();
        Map<Integer, Long> wanted = guesses == 0 ? Map.of() : estimate.reserve(home, request.quantity());
        return wanted.isEmpty()
                ? stillShort()
                : ifShort(segments.send(wanted, home).thenCompose(this::askHome), () -> pullByEstimate(guesses - 1));
    }

    /** @param scannedByAnother whether this round can leave it at what another order has read meanwhile */
    private CompletableFuture<Result> pullByScan(BooleanSupplier scannedByAnother) {
        Supplier<CompletableFuture<Optional<Scan>>> inTurn = () -> {
            checkDeadline();
            return scannedByAnother.getAsBoolean()
                    ? completedFuture(Optional.ofNullable(cached.scans().last())
                            .filter(last -> last.total() < request.quantity()))
                    : segments.scan(Durability.NONE).thenApply(Optional::of);
        };
        return queues.scans()
                .run(clock, deadline, this::timeOut, inTurn)
                .thenCompose(found -> found.map(scan -> scan.total() < request.quantity()
                                ? askAndCount(scan)
                                : segments.gather(scan, home, request.quantity())
                                        .thenCompose(this::askHome))
                        .orElseGet(Deduction::stillShort));
    }

    /**
     * Asks the home while the segments are read again, to rule out that refunds have made up the difference since a scan that found too few units.
     * Where they keep that open for half the call's time, two short scans are enough.
     */
    private CompletableFuture<Result> askAndCount(Scan earlier) {
        CompletableFuture<Result> asked = askHome(List.of());
        CompletableFuture<Scan> counted = cached.scans().next(context, cached, deadline);
        return ifShort(
                asked,
                () -> counted.thenCompose(later -> {
                    if (earlier.mostLeftBefore(later) < request.quantity()) {
                        return completedFuture(Result.SOLD_OUT);
                    }
                    return clock.now() >= halfTime && later.total() < request.quantity() ? askLast() : asked;
                }));
    }

    private CompletableFuture<Result> askLast() {
        return askHome(List.of()).thenApply(result -> result == Result.SHORT ? Result.SOLD_OUT : result);
    }

    private CompletableFuture<Result> askHome(List<String> transfers) {
        checkDeadline();
        List<Object> args = request.args(item.limit());
        List<Object> all = transfers.isEmpty()
                ? args
                : Stream.concat(args.stream(), transfers.stream()).toList();
        return context.send(request.isLine() ? DEDUCT : ORDER, request.keys(), all, deadline)
                .thenApply(reply -> {
                    Result result = Result.valueOf(reply.text(0));
                    if (result == Result.GONE) {
                        throw new SegmentGoneException();
                    } else if (result == Result.DEDUCTED) {
                        estimate.noteSale(home, request.quantity());
                    }
                    return result;
                });
    }

    private static CompletableFuture<Result> ifShort(CompletableFuture<Result> step, Step next) {
        return step.thenCompose(result -> result == Result.SHORT ? next.get() : step);
    }

    private static CompletableFuture<Result> stillShort() {
        return completedFuture(Result.SHORT);
    }

    private void checkDeadline() {
        if (clock.now() >= deadline) {
            throw timeOut();
        }
    }

    private StoreUnavailableException timeOut() {
        return new StoreUnavailableException(
                "The units of " + LogText.quoted(item.name()) + " could not be gathered in time (distlock.lua.timeout)",
                null);
    }
}
