package io.github.distlock.internal.checkout;

import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.ToLongFunction;

/** An order's record, as a script has returned it. This is the one place that knows how a cart is laid out in its fields. */
final class Order {
    private static final String LINE = "line:";

    private final String id;
    private final Map<String, String> fields;
    private final List<CartLine> lines;

    Order(String id, Reply record) {
        this.id = id;
        this.fields = record.fields(record::text);
        // A line's record outlasts its order's, so an id that is used again needs an attempt of its own.
        String owner = attempt() + ":" + id;
        SortedMap<Integer, CartLine> byPlace = new TreeMap<>();
        fields.forEach((name, value) -> {
            if (name.startsWith(LINE)) {
                String[] parts = value.split(" ", 3);
                String item = name.substring(LINE.length());
                byPlace.put(
                        Integer.valueOf(parts[0]),
                        new CartLine(item, Long.parseLong(parts[1]), parts[2], owner, fields.get("buyer")));
            }
        });
        this.lines = List.copyOf(byPlace.values());
    }

    /** The fields and values that a new record has for its cart, whose lines go to these segments in turn. */
    static List<String> fieldsOf(Cart cart, String attempt, List<String> segments) {
        List<String> fields = new ArrayList<>(List.of("attempt", attempt));
        if (cart.buyer() != null) {
            fields.addAll(List.of("buyer", cart.buyer()));
        }
        int place = 0;
        for (Map.Entry<String, Long> line : cart.lines().entrySet()) {
            fields.addAll(List.of(LINE + line.getKey(), place + " " + line.getValue() + " " + segments.get(place)));
            place++;
        }
        return fields;
    }

    String id() {
        return id;
    }

    Phase phase() {
        return Phase.valueOf(fields.getOrDefault("status", "UNKNOWN"));
    }

    String attempt() {
        return fields.getOrDefault("attempt", "");
    }

    /** It rises with each change that the lines must follow. */
    String version() {
        return fields.getOrDefault("version", "0");
    }

    Instant expiry() {
        return Instant.ofEpochMilli(Long.parseLong(fields.getOrDefault("expires", "0")));
    }

    boolean isSettled() {
        return version().equals(fields.getOrDefault("settled", "0"));
    }

    List<CartLine> lines() {
        return lines;
    }

    Optional<CartLine> line(String item) {
        return lines.stream().filter(line -> line.item().equals(item)).findAny();
    }

    Optional<String> refusedItem() {
        return Optional.ofNullable(fields.get("refused"));
    }

    /** The line's quantity, less refunds. */
    long left(CartLine line) {
        return line.quantity() - Long.parseLong(fields.getOrDefault("refunded:" + line.item(), "0"));
    }

    /** What the line is to hold, now that the order is decided. */
    long kept(CartLine line) {
        return phase() == Phase.CONFIRMED ? left(line) : 0;
    }

    boolean hasRefund(String refundId) {
        return fields.containsKey("refund:" + refundId);
    }

    boolean hasRefund(String refundId, String item, long quantity) {
        return (quantity + " " + item).equals(fields.get("refund:" + refundId));
    }

    /** An order that was released before it arrived has no cart, and so stands for any. */
    boolean standsFor(Cart cart) {
        return lines.isEmpty()
                || (Objects.equals(fields.get("buyer"), cart.buyer())
                        && quantities(CartLine::quantity).equals(cart.lines()));
    }

    /** Not for a pending order. */
    OrderState state() {
        Phase phase = phase();
        if (phase == Phase.VOID) {
            return new OrderState(OrderStatus.UNKNOWN, Map.of(), Optional.empty(), Optional.empty(), Optional.empty());
        }
        return new OrderState(
                OrderStatus.valueOf(phase.name()),
                quantities(this::left),
                Optional.ofNullable(fields.get("buyer")),
                phase == Phase.RESERVED || phase == Phase.EXPIRED ? Optional.of(expiry()) : Optional.empty(),
                refusedItem().filter(item -> phase != Phase.RELEASED));
    }

    private Map<String, Long> quantities(ToLongFunction<CartLine> quantity) {
        Map<String, Long> quantities = new LinkedHashMap<>();
        lines.forEach(line -> quantities.put(line.item(), quantity.applyAsLong(line)));
        return quantities;
    }
}
