package io.github.distlock.internal.checkout;

import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.internal.stock.Supply;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What this instance's carts want of each item, and how they have fared. It only orders a cart's steps: no answer rests on it. */
public final class Demand {
    private static final int ITEMS = 10_000;

    /** By how many an item's refusals must outnumber its reservations for a flood. */
    private static final int FLOOD = 32;

    private final Map<String, Long> wanted = new ConcurrentHashMap<>();
    private final Map<String, Integer> refusals = new ConcurrentHashMap<>();

    /** A call begins to reserve the cart. */
    public void enter(Cart cart) {
        cart.lines().forEach((item, quantity) -> wanted.merge(item, quantity, Long::sum));
    }

    /** That call has ended. If it has failed, there is no state. */
    public void leave(Cart cart, @Nullable OrderState state) {
        cart.lines()
                .forEach((item, quantity) ->
                        wanted.computeIfPresent(item, (same, all) -> all.equals(quantity) ? null : all - quantity));
        if (state != null && state.status() == OrderStatus.RESERVED) {
            cart.lines()
                    .keySet()
                    .forEach(item -> refusals.computeIfPresent(item, (same, count) -> count == 1 ? null : count - 1));
        } else if (state != null) {
            if (refusals.size() >= ITEMS) {
                refusals.clear();
            }
            state.refusedItem()
                    .ifPresent(item -> refusals.merge(item, 1, (count, one) -> Math.min(2 * FLOOD, count + 1)));
        }
    }

    /** Whether it is so likely to be refused that nothing should be written before a look at its items. */
    public boolean isInFlood(Cart cart) {
        return cart.lines().keySet().stream().anyMatch(item -> refusals.getOrDefault(item, 0) >= FLOOD);
    }

    /** The units of the line's item that the carts under way want, with its own. */
    long of(CartLine line) {
        return Math.max(line.quantity(), wanted.getOrDefault(line.item(), 0L));
    }

    /**
     * The order's lines in the groups in which they are taken. Those that are most likely to be refused go ahead, or the others would hold
     * units that the cart then gives back, and meanwhile other buyers would be told that these are sold out.
     */
    public List<List<CartLine>> turns(Order order, List<Supply> supplies) {
        List<Supply> doubtful = supplies.stream().filter(Supply::isDoubtful).toList();
        Stream<Supply> scarcest = supplies.stream()
                .filter(supply -> supply.units() < of(supply.line()))
                .min(Comparator.comparingDouble(supply -> (double) supply.units() / of(supply.line())))
                .stream();
        List<String> first = (doubtful.isEmpty() ? scarcest : doubtful.stream())
                .map(supply -> supply.line().item())
                .toList();
        return Stream.of(true, false)
                .map(ahead -> order.lines().stream()
                        .filter(line -> first.contains(line.item()) == ahead)
                        .toList())
                .filter(lines -> !lines.isEmpty())
                .toList();
    }
}
