package io.github.distlock.internal.ledger;

import static io.github.distlock.internal.Futures.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.checkout.Order;
import io.github.distlock.internal.checkout.Orders;
import io.github.distlock.internal.checkout.Phase;
import io.github.distlock.internal.ledger.books.Books;
import io.github.distlock.internal.ledger.books.Opening;
import io.github.distlock.internal.ledger.mirror.Mirror;
import io.github.distlock.internal.ledger.model.Entry;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.ledger.model.Plan;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.internal.stock.Handover;
import io.github.distlock.internal.stock.Refusals;
import io.github.distlock.internal.stock.SaleWindow;
import io.github.distlock.internal.stock.SegmentLostException;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.stock.StockOrder;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Takes an item over that has lived in Redis alone: its units, its orders, its buyers' counts and its carts. */
final class Adoption {
    private static final int PAGE = 500;

    private final StockContext context;
    private final Handover redis;
    private final Handover.Mark mark;
    private final Books books;
    private final Generation item;

    /** The lines of the carts that were not settled, by segment. It saves whoever has copied the item a second scan. */
    private final Map<String, Map<String, String>> unsettled = new HashMap<>();

    /** A cart's line as its segment has it. It has no order if Redis has forgotten that. */
    private record Line(String key, long held, Optional<Order> order) {}

    Adoption(StockContext context, Handover redis, Handover.Mark mark, Books books) {
        this.context = context;
        this.redis = redis;
        this.mark = mark;
        this.books = books;
        this.item = new Generation(redis.item(), Generation.idFrom(mark.generation()), mark.limit(), mark.window());
    }

    Generation item() {
        return item;
    }

    /** Writes the generation, unless it was adopted before. A second instance waits at the first statement. */
    void copy(String ledger) {
        if (mark.onSale() && books.counts().noteAdoption(item)) {
            Opening opening = Opening.begin(books, item).orElseThrow(() -> Refusals.inBothStores(item.item()));
            await(new Mirror(context, item.id()).begin());
            Handover.Totals totals = await(redis.freeze(mark, ledger));
            long freed = mark.segments().stream()
                    .mapToLong(segment -> copy(segment, opening))
                    .sum();
            opening.end(totals.left() + freed, totals.given());
        }
    }

    /** Gives each cart that is still reserved its hold in the mirror. */
    void moveHolds(String ledger) {
        // A snapshot may have brought the segments back as they were.
        await(Futures.recover(
                redis.freeze(mark, ledger),
                SegmentLostException.class,
                anotherHasFinished -> completedFuture(new Handover.Totals(0, 0))));
        for (String segment : mark.segments()) {
            Map<String, String> known = unsettled.get(segment);
            if (known == null) {
                forPages(segment, "#", page -> moveHolds(segment, page));
            } else {
                moveHolds(segment, known);
            }
        }
    }

    private void moveHolds(String segment, Map<String, String> lines) {
        List<Map.Entry<String, String>> all = List.copyOf(lines.entrySet());
        for (int from = 0; from < all.size(); from += PAGE) {
            Map<String, String> page = all.subList(from, Math.min(from + PAGE, all.size())).stream()
                    .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
            linesOf(segment, page)
                    .forEach(line ->
                            line.order().filter(order -> line.held() > 0).ifPresent(this::hold));
            await(redis.delete(page.keySet()));
        }
    }

    /** Gives the units that carts hold and have not bought. */
    private long copy(String segment, Opening opening) {
        AtomicLong freed = new AtomicLong();
        Map<String, String> open = unsettled.computeIfAbsent(segment, absent -> new HashMap<>());
        boolean whole = forPages(
                        segment,
                        "",
                        buyers -> opening.addBuyers(buyers.entrySet().stream()
                                        .collect(Collectors.toMap(
                                                Map.Entry::getKey, count -> Long.valueOf(count.getValue()))))
                                .forEach(opening::add))
                && forPages(segment, ":=#", page -> {
                    page.forEach((key, value) ->
                            entriesOf(key.substring(segment.length()), value).forEach(opening::add));
                    for (Line line : linesOf(segment, page)) {
                        line.order().ifPresent(order -> freed.addAndGet(copy(order, line, opening)));
                        if (line.order()
                                        .filter(order -> order.phase() == Phase.CONFIRMED && order.isSettled())
                                        .isEmpty()
                                && line.held() > 0) {
                            open.put(line.key(), line.held() + ":");
                        }
                    }
                });
        if (!whole) {
            throw new StoreUnavailableException(
                    "Redis lost data while " + LogText.quoted(item.item()) + " was being adopted. Try again", null);
        }
        return freed.get();
    }

    /** What a key stands for that is an order's record or an adjustment's receipt. */
    private List<Entry> entriesOf(String name, String value) {
        long units = Math.abs(Long.parseLong(value.substring(0, value.indexOf(':'))));
        if (name.startsWith("=")) {
            return List.of(
                    Entry.supply(Entry.Kind.ADJUSTMENT, name.substring(1), value.endsWith("added") ? units : -units));
        }
        if (name.startsWith("#")) {
            return List.of();
        }
        String[] parts = name.split(":", 3);
        StockOrder order = new StockOrder(
                item.item(),
                parts[2],
                Math.max(1, units),
                parts[1].isEmpty() ? null : URLDecoder.decode(parts[1], UTF_8));
        Entry sale = Entry.sale(item, order).uncounted();
        return units == 0
                ? List.of(Entry.cancellation(item, order))
                : value.startsWith("-")
                        ? List.of(sale, Entry.refund(item, order).uncounted())
                        : List.of(sale);
    }

    private long copy(Order order, Line found, Opening opening) {
        CartLine line = order.line(item.item()).orElseThrow();
        long kept = Math.min(found.held(), order.kept(line));
        // A scan can give a key twice.
        if (!opening.uncount(requireNonNullElse(line.buyer(), ""), found.key(), found.held() - kept)) {
            return 0;
        }
        if (order.phase() == Phase.CONFIRMED) {
            opening.add(Entry.cartSale(item, line, kept).uncounted());
            books.carts().addItem(order);
        }
        return found.held() - kept;
    }

    private void hold(Order order) {
        CartLine line = order.line(item.item()).orElseThrow();
        Entry entry = Entry.cartSale(item, line, line.quantity());
        if ((order.phase() == Phase.RESERVED || order.phase() == Phase.PENDING)
                && books.entries().find(item, entry).isEmpty()) {
            Mirror.Wish wish = new Mirror.Wish(
                    entry, line.attempt(), Mirror.Need.ANY, item.limit(), Plan.parse(""), SaleWindow.ALWAYS);
            await(new Mirror(context, item.id())
                    .reserve(wish, order.expiry(), order.lapse(), Mirror.CAUGHT_UP, context.deadline()));
        }
    }

    private List<Line> linesOf(String segment, Map<String, String> page) {
        Orders orders = new Orders(context);
        List<CompletableFuture<Line>> lines = new ArrayList<>();
        page.forEach((key, value) -> {
            if (key.startsWith(segment + "#")) {
                String owner = key.substring(segment.length() + 1);
                long held = Math.abs(Long.parseLong(value.substring(0, value.indexOf(':'))));
                lines.add(orders.readWhole(owner.substring(owner.indexOf(':') + 1), context.deadline())
                        .thenApply(order -> new Line(
                                key,
                                held,
                                Optional.of(order)
                                        .filter(found -> found.lines().stream()
                                                .anyMatch(line -> line.key().equals(key))))));
            }
        });
        return Futures.awaitRetryable(Futures.all(lines));
    }

    /** False if the segment is no longer frozen. */
    private boolean forPages(String segment, String kinds, Consumer<Map<String, String>> action) {
        String cursor = "0";
        do {
            Handover.Page page = await(redis.scan(segment, kinds, cursor)).orElse(null);
            if (page == null) {
                return false;
            }
            action.accept(page.values());
            cursor = page.cursor();
        } while (!cursor.equals("0"));
        return true;
    }
}
