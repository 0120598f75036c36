package io.github.distlock.internal.ledger;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.ledger.books.Books;
import io.github.distlock.internal.ledger.books.Opening;
import io.github.distlock.internal.ledger.mirror.Answer;
import io.github.distlock.internal.ledger.model.Entry;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.ledger.model.Plan;
import io.github.distlock.internal.stock.Checks;
import io.github.distlock.internal.stock.Handover;
import io.github.distlock.internal.stock.Refusals;
import io.github.distlock.internal.stock.SaleWindow;
import io.github.distlock.internal.stock.SegmentLostException;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockMovement;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockSnapshot;
import io.github.distlock.stock.StockTemplate;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One call on stock that the ledger decides. */
public final class LedgerStock implements StockTemplate, StockAdmin {
    private final StockContext context;
    private final Items items;
    private final Call call;
    private final Poster poster;

    LedgerStock(StockContext context, Items items, Call call) {
        this.context = context;
        this.items = items;
        this.call = call;
        this.poster = new Poster(items, call);
    }

    @Override
    public boolean create(String item, long units, StockOptions options) {
        Checks.units("units", units, 0);
        try {
            return findPatiently(item).isEmpty() && open(item, options, units, units, List.of());
        } catch (SegmentLostException exists) {
            // The application must be able to start, so that it can restore the item.
            return false;
        }
    }

    @Override
    public void restore(String item, long total, StockOptions options, Collection<StockOrder> sold) {
        long left = Checks.unitsLeft(item, total, options.getLimitPerBuyer(), sold);
        boolean free;
        try {
            free = findPatiently(item).isEmpty();
        } catch (SegmentLostException neverAdopted) {
            free = discardSegments(item);
        }
        if (!free || !open(item, options, left, total, sold)) {
            throw Refusals.existsWhole(item);
        }
    }

    @Override
    public boolean delete(String name) {
        Generation item;
        try {
            item = findPatiently(name).orElse(null);
        } catch (SegmentLostException neverAdopted) {
            return discardSegments(name);
        }
        if (item == null) {
            discardSegments(name);
            return false;
        }
        boolean deleted = call.run(books -> {
            Optional<Consumer<Books>> rest = books.delete(item);
            rest.ifPresent(step -> call.runLast(books, step));
            return rest.isPresent();
        });
        if (deleted) {
            items.replaced(call, item, false);
        }
        return deleted;
    }

    @Override
    public DeductResult deduct(StockOrder order) {
        Checks.units("quantity", order.quantity(), 1);
        return onItem(
                () -> items.require(call, order.item(), order.buyer()),
                item -> Entry.sale(item, order),
                (item, outcome) -> switch (outcome.result()) {
                    case WRITTEN -> DeductResult.DEDUCTED;
                    case DUPLICATE -> repeat(item, order, outcome.earlier().orElseThrow());
                    case LIMIT_REACHED -> DeductResult.LIMIT_REACHED;
                    case NOT_ON_SALE -> DeductResult.NOT_ON_SALE;
                    default -> DeductResult.SOLD_OUT;
                });
    }

    /** An order that has not arrived is cancelled by an entry under its own key. */
    @Override
    public boolean refund(StockOrder order) {
        while (true) {
            Generation item = items.require(call, order.item(), order.buyer());
            Entry cancellation = Entry.cancellation(item, order);
            Poster.Outcome outcome = poster.post(item, cancellation);
            Entry sale = outcome.earlier()
                    .filter(earlier -> earlier.kind() == Entry.Kind.SALE)
                    .orElse(null);
            if (sale != null) {
                if (sale.units() != -order.quantity()) {
                    throw Refusals.partialRefund(order);
                }
                outcome = poster.post(item, Entry.refund(item, order));
            }
            if (outcome.result() != Poster.Result.GONE) {
                return sale != null
                        ? outcome.result() == Poster.Result.WRITTEN
                        : Call.halfway(
                                Refusals.nameOf(order.orderId()) + " may be cancelled. Refund it again",
                                () -> refuseIfSold(item, order, cancellation));
            }
        }
    }

    @Override
    public void add(String item, long units) {
        Checks.units("units", units, 1);
        supply(item, Entry.supply(Entry.Kind.ADDITION, context.newId() + context.newId(), units));
    }

    @Override
    public boolean adjust(String item, long delta, String requestId) {
        Checks.units("delta", delta, -Checks.MAX_UNITS);
        Checks.text("requestId", requestId);
        return supply(item, Entry.supply(Entry.Kind.ADJUSTMENT, requestId, delta));
    }

    @Override
    public long remaining(String name) {
        while (true) {
            Generation item = items.require(call, name);
            Answer answer = items.look(call, item, "").get();
            if (!answer.equals(Answer.GONE)) {
                return call.uncommitted().available(item, answer.detail());
            }
        }
    }

    @Override
    public List<String> items(@Nullable String after, int limit) {
        return new Reports(items, call).names(after, limit);
    }

    @Override
    public StockSnapshot snapshot(String item) {
        return new Reports(items, call).snapshot(item);
    }

    @Override
    public List<StockMovement> movements(String item, @Nullable String after, int limit) {
        return new Reports(items, call).movements(item, after, limit);
    }

    /** A start-up {@code create} must not fail because a large item is being adopted or rebuilt. */
    private Optional<Generation> findPatiently(String item) {
        return items.findNow(call, item, Long.MAX_VALUE);
    }

    private boolean open(String name, StockOptions options, long left, long total, Collection<StockOrder> sold) {
        Generation item = new Generation(
                name,
                Generation.idFrom(context.newId() + context.newId()),
                options.getLimitPerBuyer(),
                SaleWindow.of(options));
        Futures.await(items.mirrorOf(item).begin());
        Optional<Plan> shares = call.run(books -> Opening.begin(books, item).map(opening -> {
            Map<String, Long> buyers = new HashMap<>();
            for (StockOrder order : sold) {
                Entry sale = Entry.sale(item, order);
                opening.add(sale);
                if (sale.counted() != 0) {
                    buyers.merge(sale.buyer(), sale.counted(), Long::sum);
                }
            }
            opening.addBuyers(buyers);
            return opening.end(left, total);
        }));
        shares.ifPresent(plan -> {
            call.uncommitted().note(item, Entry.supply(Entry.Kind.OPENING, "", left), plan, 1);
            items.replaced(call, item, true);
        });
        return shares.isPresent();
    }

    /** Removes what is left of an item that lived in Redis alone, and that cannot be adopted. */
    private boolean discardSegments(String item) {
        Handover redis = new Handover(context, item);
        Handover.Mark mark = Futures.await(redis.read());
        Futures.await(redis.deleteSegments(mark));
        if (!mark.segments().isEmpty()) {
            Futures.await(redis.replace(mark, "", ""));
        }
        return true;
    }

    private DeductResult repeat(Generation item, StockOrder order, Entry earlier) {
        if (earlier.kind() == Entry.Kind.CANCELLATION
                || call.run(books -> books.entries().find(item, Entry.refund(item, order)))
                        .isPresent()) {
            return DeductResult.CANCELLED;
        }
        if (earlier.units() != -order.quantity()) {
            throw Refusals.otherQuantity(order);
        }
        return DeductResult.ALREADY_DEDUCTED;
    }

    /** Throws for a refund that has left the buyer out or added one, and for one whose order may be older than the ledger. Else it gives false. */
    private boolean refuseIfSold(Generation item, StockOrder order, Entry cancellation) {
        long unrefunded = call.run(books -> books.entries().withOrderIdOf(item, cancellation)).stream()
                .filter(entry -> entry.kind() == Entry.Kind.SALE || entry.kind() == Entry.Kind.REFUND)
                .filter(entry -> entry.buyer().isEmpty() != (order.buyer() == null))
                .mapToLong(entry -> -entry.units())
                .sum();
        if (unrefunded > 0) {
            throw Refusals.otherBuyer(order);
        }
        if (call.run(books -> books.entries().find(item, Entry.supply(Entry.Kind.FORGOTTEN_SALES, "", 0)))
                .isPresent()) {
            throw Refusals.forgotten(order);
        }
        return false;
    }

    private boolean supply(String name, Entry entry) {
        return onItem(() -> items.require(call, name), item -> entry, (item, outcome) -> {
            if (outcome.result() == Poster.Result.LIMIT_REACHED) {
                throw Refusals.tooManyUnits();
            }
            if (outcome.earlier()
                    .filter(earlier -> earlier.units() != entry.units())
                    .isPresent()) {
                throw Refusals.otherDelta(entry.orderId());
            }
            return outcome.result() != Poster.Result.SOLD_OUT;
        });
    }

    /** Posts again if the item is replaced meanwhile. */
    private <T> T onItem(
            Supplier<Generation> present,
            Function<Generation, Entry> entry,
            BiFunction<Generation, Poster.Outcome, T> result) {
        while (true) {
            Generation item = present.get();
            Poster.Outcome outcome = poster.post(item, entry.apply(item));
            if (outcome.result() != Poster.Result.GONE) {
                return result.apply(item, outcome);
            }
        }
    }
}
