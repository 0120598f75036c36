package io.github.distlock.internal.checkout;

import io.github.distlock.internal.LogText;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.internal.stock.Refusals;
import io.github.distlock.internal.stock.Supply;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import org.springframework.util.Assert;

/** An order's record, as a script or the ledger has returned it. This is the one place that knows how a cart is laid out in its fields. */
public final class Order {
    private static final String LINE = "line:";

    private static final String REFUNDED = "refunded:";

    static final String CLAIMS = "claims";
    static final String LEDGER = "ledger";
    static final String NOT_ON_SALE = "closed";

    private final String id;
    private final Map<String, String> fields;
    private final List<CartLine> lines;

    public Order(String id, Map<String, String> fields) {
        this.id = id;
        this.fields = fields;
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

    /** The fields that a new record has for its cart, whose lines go to these segments in turn. It is not stored yet. */
    public static Order draft(Cart cart, String attempt, List<String> segments) {
        Map<String, String> fields = new LinkedHashMap<>(Map.of("attempt", attempt));
        if (cart.buyer() != null) {
            fields.put("buyer", cart.buyer());
        }
        int place = 0;
        for (Map.Entry<String, Long> line : cart.lines().entrySet()) {
            fields.put(LINE + line.getKey(), place + " " + line.getValue() + " " + segments.get(place));
            place++;
        }
        return new Order(cart.orderId(), fields);
    }

    /** What a draft would end in, if these looks at its lines show for certain that it is refused. */
    public Optional<Order> refusedBy(List<Supply> supplies) {
        return supplies.stream()
                .filter(Supply::isDoubtful)
                .findFirst()
                .flatMap(supply -> Optional.ofNullable(supply.refusal())
                        .map(refusal -> with(Map.of(
                                "status",
                                refusal.name(),
                                "refused",
                                supply.line().item()))));
    }

    /** For a void order that is settled: what the call with this attempt is told, unless it is to try again. */
    public Optional<Order> answerTo(String attempt) {
        return fields.containsKey(NOT_ON_SALE) && attempt().equals(attempt)
                ? Optional.of(with(Map.of("status", Phase.NOT_ON_SALE.name(), "settled", version())))
                : Optional.empty();
    }

    public String id() {
        return id;
    }

    public Phase phase() {
        return Phase.valueOf(fields.getOrDefault("status", "UNKNOWN"));
    }

    public String attempt() {
        return fields.getOrDefault("attempt", "");
    }

    /** It rises with each change that the lines must follow. */
    String version() {
        return fields.getOrDefault("version", "0");
    }

    public Instant expiry() {
        return Instant.ofEpochMilli(Long.parseLong(fields.getOrDefault("expires", "0")));
    }

    /** The latest that its expiry has ever been, since an extension can also shorten it. */
    Instant latestExpiry() {
        return Collections.max(
                List.of(expiry(), Instant.ofEpochMilli(Long.parseLong(fields.getOrDefault("latest", "0")))));
    }

    /**
     * After this time no line is deducted, so nothing need remember that it was cancelled. The masters' clocks may differ by a minute, or by a
     * day for a record of format 1 or 2.
     */
    Instant lastDeduction(Duration orderTtl) {
        Duration margin = Collections.min(List.of(orderTtl, lapse() == 0 ? Duration.ofDays(1) : Duration.ofMinutes(1)));
        return (lapse() == 0 ? latestExpiry() : Collections.min(List.of(latestExpiry(), Instant.ofEpochMilli(lapse()))))
                .plus(margin);
    }

    /** When it is void if it is still pending, in milliseconds since 1970. It is later for a later attempt, and 0 in formats 1 and 2. */
    public long lapse() {
        return Long.parseLong(fields.getOrDefault("lapses", "0"));
    }

    public boolean isSettled() {
        return version().equals(fields.getOrDefault("settled", "0"));
    }

    public List<CartLine> lines() {
        return lines;
    }

    public Optional<CartLine> line(String item) {
        return lines.stream().filter(line -> line.item().equals(item)).findAny();
    }

    Optional<String> refusedItem() {
        return Optional.ofNullable(fields.get("refused"));
    }

    /** The line's quantity, less refunds. */
    public long left(CartLine line) {
        return line.quantity() - Long.parseLong(fields.getOrDefault(REFUNDED + line.item(), "0"));
    }

    /** What the line is to hold, now that the order is decided. */
    public long kept(CartLine line) {
        return phase() == Phase.CONFIRMED ? left(line) : 0;
    }

    public Map<String, String> fields() {
        return fields;
    }

    /** Whether a confirmation has gone to the ledger, so that Redis no longer has the last word. */
    public boolean isWithLedger() {
        return fields.containsKey(LEDGER);
    }

    /** Whether it is confirmed only as long as other calls' transactions do not all roll back. */
    boolean lacksClaim(String claim) {
        String claims = fields.get(CLAIMS);
        return claims != null && (claim.isEmpty() || !claims.contains(claim));
    }

    /** Whether the last refunds to be announced were somebody else's. */
    boolean isAnnouncedByAnother(String announcer) {
        return !fields.getOrDefault("announcer", announcer).equals(announcer);
    }

    public Order confirmed() {
        return with(Map.of("status", Phase.CONFIRMED.name()));
    }

    /** Throws if the order cannot have this refund. Empty if it has it already. */
    public Optional<CartLine> lineToRefund(Refund refund) {
        String name = Refusals.nameOf(id);
        String earlier = fields.get("refund:" + refund.id());
        if (earlier != null) {
            Assert.isTrue(
                    earlier.equals(refund.text()),
                    () -> name + " has the refund " + LogText.quoted(refund.id()) + " for another item or quantity");
            return Optional.empty();
        }
        Assert.state(
                phase() == Phase.CONFIRMED,
                () -> name + " is " + state().status() + ", and only a confirmed one can be refunded");
        String item = LogText.quoted(refund.item());
        CartLine line = line(refund.item()).orElseThrow(() -> new IllegalArgumentException(name + " has no " + item));
        Assert.isTrue(
                refund.quantity() <= left(line),
                () -> name + " has " + left(line) + " of " + item + " left, so " + refund.quantity()
                        + " cannot be refunded");
        return Optional.of(line);
    }

    /** The order as it is after the refund. */
    public Order refunded(Refund refund) {
        return lineToRefund(refund).isEmpty() ? this : less(refund).knowing(refund.id(), refund.text());
    }

    /** The same, for a refund that is new and whose id is kept elsewhere. */
    public Order less(Refund refund) {
        String total = REFUNDED + refund.item();
        return with(Map.of(total, Long.toString(Long.parseLong(fields.getOrDefault(total, "0")) + refund.quantity())));
    }

    /** Adds a refund that it has had, as its {@link Refund#text}. */
    public Order knowing(String refundId, String text) {
        return with(Map.of("refund:" + refundId, text));
    }

    public boolean hasRefunds() {
        return lines.stream().anyMatch(line -> left(line) < line.quantity());
    }

    /** Not for an order with no lines. */
    public Cart cart() {
        return new Cart(id, fields.get("buyer"), quantities(CartLine::quantity));
    }

    /** Throws if it has another cart. An order that was released before it arrived has none, and so stands for any. */
    public Order checkedAgainst(Cart cart) {
        Assert.isTrue(
                phase() == Phase.VOID || lines.isEmpty() || cart().equals(cart),
                () -> Refusals.nameOf(id) + " has another cart or buyer");
        return this;
    }

    /** Not for a pending order. */
    public OrderState state() {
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

    private Order with(Map<String, String> changes) {
        Map<String, String> changed = new HashMap<>(fields);
        changed.putAll(changes);
        return new Order(id, changed);
    }

    private Map<String, Long> quantities(ToLongFunction<CartLine> quantity) {
        Map<String, Long> quantities = new LinkedHashMap<>();
        lines.forEach(line -> quantities.put(line.item(), quantity.applyAsLong(line)));
        return quantities;
    }
}
