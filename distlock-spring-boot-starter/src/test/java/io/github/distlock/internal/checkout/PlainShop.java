package io.github.distlock.internal.checkout;

import static io.github.distlock.stock.OrderStatus.CONFIRMED;
import static io.github.distlock.stock.OrderStatus.EXPIRED;
import static io.github.distlock.stock.OrderStatus.LIMIT_REACHED;
import static io.github.distlock.stock.OrderStatus.RELEASED;
import static io.github.distlock.stock.OrderStatus.RESERVED;
import static io.github.distlock.stock.OrderStatus.SOLD_OUT;
import static io.github.distlock.stock.OrderStatus.UNKNOWN;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockOrder;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.springframework.util.Assert;

/** What the checkout should do, in memory and on one thread. It throws where the real one must. */
final class PlainShop {
    private final Map<String, Shelf> shelves = new HashMap<>();
    private final Map<String, Sale> sales = new HashMap<>();

    /** One generation of an item. */
    private static final class Shelf {
        final Map<String, Long> bought = new HashMap<>();
        final Map<String, Long> corrections = new HashMap<>();
        long units;
        long limit;

        OrderStatus refusal(String buyer, long quantity) {
            return bought.getOrDefault(buyer, 0L) + quantity > limit
                    ? LIMIT_REACHED
                    : quantity > units ? SOLD_OUT : null;
        }

        void take(String buyer, long quantity) {
            units -= quantity;
            bought.merge(buyer, quantity, Long::sum);
        }
    }

    private static final class Sale {
        final Map<String, Long> lines = new LinkedHashMap<>();
        final Map<String, Shelf> from = new HashMap<>();
        final Map<String, Map.Entry<String, Long>> refunds = new HashMap<>();
        Cart cart;
        OrderStatus status = UNKNOWN;
        String refused;

        void end(OrderStatus next, String item) {
            if (status == RESERVED) {
                from.forEach((name, shelf) -> shelf.take(cart.buyer(), -lines.get(name)));
            }
            status = next;
            refused = item;
        }
    }

    /** A state without its time. */
    record Seen(OrderStatus status, Map<String, Long> lines, String refused) {
        static Seen of(OrderState state) {
            return new Seen(state.status(), state.lines(), state.refusedItem().orElse(null));
        }
    }

    void create(String item, long units, int limit) {
        Shelf shelf = new Shelf();
        shelf.units = units;
        shelf.limit = limit == 0 ? Long.MAX_VALUE : limit;
        shelves.put(item, shelf);
    }

    long remaining(String item) {
        return shelves.get(item).units;
    }

    boolean deduct(StockOrder order) {
        Shelf shelf = shelves.get(order.item());
        boolean sells = shelf.refusal(order.buyer(), order.quantity()) == null;
        shelf.take(order.buyer(), sells ? order.quantity() : 0);
        return sells;
    }

    boolean adjust(String item, long delta, String id) {
        Shelf shelf = shelves.get(item);
        Assert.isTrue(shelf.corrections.getOrDefault(id, delta) == delta, "another delta");
        if (shelf.units + delta >= 0 && shelf.corrections.putIfAbsent(id, delta) == null) {
            shelf.units += delta;
        }
        return shelf.corrections.containsKey(id);
    }

    Seen reserve(Cart cart) {
        Sale sale = sale(cart.orderId());
        Assert.isTrue(sale.cart == null || sale.cart.equals(cart), "another cart");
        if (sale.status == UNKNOWN) {
            sale.cart = cart;
            sale.lines.putAll(cart.lines());
            cart.lines().forEach((item, quantity) -> {
                sale.from.put(item, shelves.get(item));
                OrderStatus refusal = shelves.get(item).refusal(cart.buyer(), quantity);
                if (refusal != null && sale.status == UNKNOWN) {
                    sale.end(refusal, item);
                }
            });
            if (sale.status == UNKNOWN) {
                sale.status = RESERVED;
                cart.lines().forEach((item, quantity) -> shelves.get(item).take(cart.buyer(), quantity));
            }
        }
        return status(cart.orderId());
    }

    Seen confirm(String id) {
        Sale sale = sale(id);
        if (sale.status == RESERVED) {
            sale.lines.keySet().stream()
                    .filter(item -> sale.from.get(item) != shelves.get(item))
                    .findFirst()
                    .ifPresentOrElse(item -> sale.end(SOLD_OUT, item), () -> sale.status = CONFIRMED);
        }
        return status(id);
    }

    Seen release(String id) {
        return endIf(id, Set.of(RESERVED, UNKNOWN), RELEASED);
    }

    Seen expire(String id) {
        return endIf(id, Set.of(RESERVED), EXPIRED);
    }

    Seen refund(String id, String refundId, String item, long quantity) {
        Sale sale = sale(id);
        if (!sale.refunds.containsKey(refundId)) {
            Assert.state(sale.status == CONFIRMED, "not confirmed");
            Assert.isTrue(quantity <= sale.lines.getOrDefault(item, 0L), "too much");
            Assert.state(sale.from.get(item) == shelves.get(item), "rebuilt");
            sale.refunds.put(refundId, Map.entry(item, quantity));
            sale.lines.merge(item, -quantity, Long::sum);
            shelves.get(item).take(sale.cart.buyer(), -quantity);
        }
        Assert.isTrue(sale.refunds.get(refundId).equals(Map.entry(item, quantity)), "another refund");
        return status(id);
    }

    Seen status(String id) {
        return new Seen(sale(id).status, Map.copyOf(sale(id).lines), sale(id).refused);
    }

    private Seen endIf(String id, Set<OrderStatus> from, OrderStatus next) {
        if (from.contains(sale(id).status)) {
            sale(id).end(next, null);
        }
        return status(id);
    }

    private Sale sale(String id) {
        return sales.computeIfAbsent(id, absent -> new Sale());
    }
}
