package io.github.distlock.internal.stock;

import io.github.distlock.internal.redis.Durability;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The calls on stock. It checks the input, and gives each call its item and its deadline. None of them blocks. */
public record Stock(StockContext context, Catalog catalog) {
    private static final Duration ADD_RECEIPT = Duration.ofHours(1);
    private static final String ADJUSTMENT = "=";

    public CompletableFuture<Boolean> create(String item, long units, StockOptions options) {
        Checks.units("units", units, 0);
        return new Generations(context, catalog).create(item, units, options, context.deadline());
    }

    public CompletableFuture<DeductResult> deduct(StockOrder order) {
        return deduct(order, context.newId());
    }

    /**
     * Deducts under a given id.
     *
     * @param call its id. One from {@link StockContext#newClaim} can be undone
     */
    public CompletableFuture<DeductResult> deduct(StockOrder order, String call) {
        Checks.units("quantity", order.quantity(), 1);
        long deadline = context.deadline();
        return catalog.with(order.item(), true, deadline, cached -> {
            Item item = cached.item();
            long life = context.orderTtl().toMillis();
            DeductRequest request = new DeductRequest(
                    item.home(order),
                    order.quantity(),
                    item.keysToDeduct(order),
                    order.buyer(),
                    call,
                    life,
                    item.window());
            return new Deduction(context, cached, request, deadline).run().thenApply(result -> {
                if (result == Deduction.Result.OTHER_QUANTITY) {
                    throw Refusals.otherQuantity(order);
                }
                return DeductResult.valueOf(result.name());
            });
        });
    }

    /** Takes a call's claim off the order, which is undone if no other call has been told that it is deducted. */
    public CompletableFuture<?> undo(StockOrder order, String claim) {
        long deadline = context.deadline();
        return catalog.with(
                order.item(), true, deadline, cached -> new Restocks(context, cached).undo(order, claim, deadline));
    }

    public CompletableFuture<Boolean> refund(StockOrder order) {
        return refund(order, context.newId(), RefundStep.REFUND);
    }

    /** True if the call gives the order's units back, or is going to. */
    public CompletableFuture<Boolean> refund(StockOrder order, String call, RefundStep step) {
        long deadline = context.deadline();
        return catalog.with(
                order.item(),
                true,
                deadline,
                cached -> new Restocks(context, cached).refund(order, call, step, deadline));
    }

    public CompletableFuture<?> add(String item, long units) {
        Checks.units("units", units, 1);
        long deadline = context.deadline();
        Duration life = ADD_RECEIPT.plus(context.timeout());
        String receipt = "+" + context.newId();
        return catalog.with(
                item, true, deadline, cached -> new Restocks(context, cached).add(units, receipt, life, deadline));
    }

    public CompletableFuture<Long> remaining(String item) {
        long deadline = context.deadline();
        Function<Catalog.Cached, CompletableFuture<Scan>> read =
                cached -> new Segments(context.store(), cached, deadline).scan(Durability.NONE);
        return catalog.with(item, false, deadline, read).thenApply(scan -> Math.max(0, scan.total()));
    }

    public CompletableFuture<Boolean> delete(String item) {
        return new Generations(context, catalog).delete(item, context.deadline());
    }

    /** It is a top-up or a deduction on the first segment. Both kinds keep their receipt under one key. */
    public CompletableFuture<Boolean> adjust(String item, long delta, String requestId) {
        Checks.units("delta", delta, -Checks.MAX_UNITS);
        Checks.text("requestId", requestId);
        long deadline = context.deadline();
        return catalog.with(item, true, deadline, cached -> {
            if (delta >= 0) {
                return new Restocks(context, cached)
                        .add(delta, ADJUSTMENT + requestId, context.orderTtl(), deadline)
                        .thenApply(same -> requireSame(same, requestId));
            }
            String first = cached.item().segments().get(0);
            List<String> keys = List.of(first, first + ADJUSTMENT + requestId);
            long life = context.orderTtl().toMillis();

            DeductRequest request = new DeductRequest(0, -delta, keys, null, "removed", life, SaleWindow.ALWAYS);
            return new Deduction(context, cached, request, deadline)
                    .run()
                    .thenApply(result -> result != Deduction.Result.SOLD_OUT
                            && requireSame(result == Deduction.Result.DEDUCTED, requestId));
        });
    }

    public CompletableFuture<?> restore(String item, long total, StockOptions options, Collection<StockOrder> sold) {

        return new Restoration(context, catalog, item, options).run(total, List.copyOf(sold));
    }

    private static boolean requireSame(boolean same, String requestId) {
        if (!same) {
            throw Refusals.otherDelta(requestId);
        }
        return true;
    }
}
