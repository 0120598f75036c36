package io.github.distlock.internal.stock;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.redis.Durability;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import java.time.Duration;
import java.util.List;
import org.springframework.util.Assert;

/** Checks the input, and gives each call its item and its deadline. */
public final class DefaultStockTemplate implements StockTemplate {
    /** Well within what Lua's numbers count exactly. */
    private static final long MAX_UNITS = 1_000_000_000_000_000L;

    private static final Duration ADD_RECEIPT = Duration.ofHours(1);
    private static final Script DEDUCT = Script.batched("stock/transfers", "stock/sales", "stock/deduct");
    private static final Script REFUND = Script.load("stock/restock", "stock/refund");
    private static final Script ADD = Script.load("stock/restock", "stock/add");

    private final Redis redis;
    private final Durability durability;
    private final Catalog catalog;
    private final Duration orderTtl;
    private final Duration timeout;
    private final Scheduler clock;

    public DefaultStockTemplate(
            Redis redis, Duration orderTtl, Duration timeout, boolean waitForReplicas, Scheduler clock) {
        this.redis = redis;
        this.durability = waitForReplicas ? Durability.WRITE : Durability.NONE;
        this.catalog = new Catalog(redis, durability);
        this.orderTtl = orderTtl;
        this.timeout = timeout;
        this.clock = clock;
    }

    @Override
    public boolean create(String item, long units, StockOptions options) {
        checkRange("units", units, 0);
        return catalog.create(item, units, options, deadline());
    }

    @Override
    public DeductResult deduct(StockOrder order) {
        checkRange("quantity", order.quantity(), 1);
        long deadline = deadline();
        return catalog.with(
                order.item(),
                true,
                deadline,
                cached ->
                        new Deduction(redis, DEDUCT.with(durability), clock, cached, order, orderTtl, deadline).run());
    }

    @Override
    public boolean refund(StockOrder order) {
        long deadline = deadline();
        List<?> args = List.of(Item.randomId(), orderTtl.toMillis(), requireNonNullElse(order.buyer(), ""));
        return catalog.with(
                        order.item(),
                        true,
                        deadline,
                        cached ->
                                restock(cached.ceiling(), REFUND, cached.item().keysOf(order), args, deadline))
                .equals("REFUNDED");
    }

    @Override
    public void add(String name, long units) {
        checkRange("units", units, 1);
        long deadline = deadline();
        String verdict = catalog.with(name, true, deadline, cached -> {
            String first = cached.item().segments().get(0);
            return restock(
                    cached.ceiling(),
                    ADD,
                    List.of(first, first + "+" + Item.randomId()),
                    List.of(units, MAX_UNITS, ADD_RECEIPT.plus(timeout).toMillis()),
                    deadline);
        });
        Assert.isTrue(verdict.equals("ADDED"), () -> "An item may be given at most " + MAX_UNITS + " units in all");
    }

    @Override
    public long remaining(String name) {
        long deadline = deadline();
        return Math.max(
                0,
                catalog.with(
                                name,
                                false,
                                deadline,
                                cached -> new Segments(redis, cached, deadline).scan(Durability.NONE))
                        .total());
    }

    @Override
    public boolean delete(String item) {
        return catalog.delete(item, deadline());
    }

    private String restock(Ceiling ceiling, Script script, List<String> keys, List<?> args, long deadline) {
        try {
            String verdict = Futures.await(redis.repeatable(script.with(durability), keys, args, deadline))
                    .text(0);
            if (verdict.equals("GONE")) {
                throw new SegmentGoneException();
            }
            return verdict;
        } finally {
            ceiling.countRestock();
        }
    }

    private long deadline() {
        return clock.now() + timeout.toNanos();
    }

    private static void checkRange(String name, long value, long least) {
        Assert.isTrue(
                value >= least && value <= MAX_UNITS,
                () -> name + " must be from " + least + " to " + MAX_UNITS + ", not " + value);
    }
}
