package io.github.distlock.internal.checkout;

import io.github.distlock.internal.Digests;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.internal.redis.Slots;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.internal.stock.StockContext;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The orders' records, and the index of what is due. Orders hash to a fixed number of buckets, each in one slot.
 *
 * <p>Invariant: a record is returned only once the replicas have it, so no line follows a decision that a failover forgets.
 */
public record Orders(StockContext context) {
    /** Stored keys depend on it, so it never changes. */
    public static final int BUCKETS = 16;

    private static final Timer ABANDONMENT = new Timer("a reservation whose call has failed is taken back");

    /** How long after its call's time a cart is kept for a repeat, if that call has not ended well. */
    private static final Duration GRACE = Duration.ofSeconds(2);

    /** How long a refusal is remembered, and how long it is tried to take a reservation back. */
    private static final Duration BRIEFLY = Duration.ofMinutes(1);

    private static final List<String> INDEXES = IntStream.range(0, BUCKETS)
            .mapToObj(bucket -> "distlock:checkout:" + Slots.tag(bucket * (Slots.COUNT / BUCKETS)))
            .toList();

    private static final Script OPEN = script("open");
    private static final Script READ = script("read");
    private static final Script READ_WHOLE = script("read-whole");
    private static final Script ABANDON = script("abandon");
    private static final Script DECIDE = script("decide");
    private static final Script EXTEND = script("extend");
    private static final Script RELEASE = script("release");
    private static final Script REFUND = script("refund");
    private static final Script CLAIM = script("claim");
    private static final Script ANNOUNCE = script("announce");
    private static final Script UNDO = script("undo");
    static final Script DUE = script("due");
    private static final Script SETTLED = Script.batched("checkout/orders", "checkout/queue", "checkout/settled");

    public CompletableFuture<Order> open(Order draft, Duration hold, long deadline) {
        Stream<?> times = Stream.of(hold.toMillis(), patience().toMillis(), "attempt", draft.attempt());
        Stream<?> fields = draft.fields().entrySet().stream()
                .filter(field -> !field.getKey().equals("attempt"))
                .flatMap(field -> Stream.of(field.getKey(), field.getValue()));
        return run(OPEN, draft.id(), Stream.concat(times, fields), deadline);
    }

    /** For a call that has failed: if its cart is reserved all the same, that is taken back unless another call is told of it soon. */
    public void abandon(String id, String attempt) {
        context.clock()
                .after(
                        ABANDONMENT,
                        patience().toNanos(),
                        () -> run(
                                ABANDON, id, Stream.of(attempt), context.clock().now() + BRIEFLY.toNanos()));
    }

    public CompletableFuture<Order> read(String id, long deadline) {
        return read(id, List.of(), deadline);
    }

    /** The order knows whether it has had these refunds. */
    CompletableFuture<Order> read(String id, List<Refund> refunds, long deadline) {
        return run(READ, id, refunds.stream().map(Refund::id), deadline);
    }

    /** With all its refunds. */
    public CompletableFuture<Order> readWhole(String id, long deadline) {
        return run(READ_WHOLE, id, Stream.of(), deadline);
    }

    /** Moves the order on, unless it has left the phase in which it was read. */
    public CompletableFuture<Order> decide(Order order, Phase next, Optional<CartLine> refused, long deadline) {
        Stream<String> fields = refused.stream().flatMap(line -> Stream.of("refused", line.item()));
        return next == Phase.NOT_ON_SALE
                ? move(order, Phase.VOID, Stream.concat(fields, Stream.of(Order.NOT_ON_SALE, "1")), deadline)
                : move(order, next, fields, deadline);
    }

    /** Has the order end so long from now, if it is still reserved. */
    public CompletableFuture<Order> extend(Order order, Duration hold, long deadline) {
        return run(EXTEND, order.id(), Stream.of(order.attempt(), hold.toMillis()), deadline);
    }

    /** Confirms a reserved order. With a claim that is not blank, that can be undone. */
    public CompletableFuture<Order> confirm(Order order, String claim, long deadline) {
        return move(order, Phase.CONFIRMED, claim.isEmpty() ? Stream.of() : Stream.of(Order.CLAIMS, claim), deadline);
    }

    /** Notes in a reserved order that the ledger may sell it. */
    public CompletableFuture<Order> handToLedger(Order order, long deadline) {
        return move(order, Phase.RESERVED, Stream.of(Order.LEDGER, "1"), deadline);
    }

    /** @param time zero to withdraw */
    CompletableFuture<Order> announce(String id, String announcer, Duration time, List<Refund> refunds, long deadline) {
        return run(
                ANNOUNCE,
                id,
                Stream.concat(
                        Stream.of(announcer, time.toMillis()), refunds.stream().map(Refund::id)),
                deadline);
    }

    CompletableFuture<Order> claim(String id, String claim, long deadline) {
        return run(CLAIM, id, Stream.of(claim), deadline);
    }

    public CompletableFuture<Order> undo(String id, String claim, long deadline) {
        return run(UNDO, id, Stream.of(claim), deadline);
    }

    public CompletableFuture<Order> release(String id, long deadline) {
        return run(RELEASE, id, Stream.of(context.orderTtl().toMillis()), deadline);
    }

    CompletableFuture<Order> refund(Order order, Refund refund, CartLine line, String announcer, long deadline) {
        Stream<?> args =
                Stream.of(order.attempt(), refund.id(), line.item(), refund.quantity(), line.quantity(), announcer);
        return run(REFUND, order.id(), args, deadline);
    }

    /**
     * True if this call has taken the order out of the index. If a failover forgets that, a sweeper does it again.
     *
     * @param eventLife how long an expired order waits for a listener
     */
    CompletableFuture<Boolean> markSettled(Order order, Duration eventLife, long deadline) {
        // The ledger has a row for a cart that its confirmation has refused, and the record must last as long.
        boolean refused =
                (order.phase() == Phase.SOLD_OUT || order.phase() == Phase.LIMIT_REACHED) && !order.isWithLedger();
        long life = switch (order.phase()) {
            case VOID -> 0;
            case EXPIRED -> eventLife.toMillis();
            default -> Math.min(context.orderTtl().toMillis(), refused ? BRIEFLY.toMillis() : Long.MAX_VALUE);
        };
        return context.store()
                .run(
                        SETTLED,
                        keysWithQueue(order.id()),
                        List.of(order.id(), order.attempt(), order.version(), life, Expiries.LEAST_LIFE.toMillis()),
                        deadline)
                .thenApply(reply -> reply.number(0) == 1);
    }

    /** The ids of up to so many orders that are due, which other sweepers leave alone for a second. */
    CompletableFuture<List<String>> claimDue(int bucket, int most, long deadline) {
        return context.store()
                .run(DUE, List.of(INDEXES.get(bucket)), List.of(most, 1000), deadline)
                .thenApply(Reply::texts);
    }

    private Duration patience() {
        return context.timeout().plus(GRACE);
    }

    private CompletableFuture<Order> move(Order order, Phase next, Stream<String> fields, long deadline) {
        return run(
                DECIDE, order.id(), Stream.concat(Stream.of(order.attempt(), order.phase(), next), fields), deadline);
    }

    private CompletableFuture<Order> run(Script script, String id, Stream<?> args, long deadline) {
        return context.send(script, keys(id), Stream.concat(Stream.of(id), args).toList(), deadline)
                .thenApply(record -> new Order(id, record.fields(record::text)));
    }

    /** The expired orders of a bucket that no listener has had yet. */
    static String queue(int bucket) {
        return INDEXES.get(bucket) + "!";
    }

    static List<String> keysWithQueue(String id) {
        return Stream.concat(keys(id).stream(), Stream.of(queue(Digests.bucket(id, BUCKETS))))
                .toList();
    }

    private static List<String> keys(String id) {

        String index = INDEXES.get(Digests.bucket(id, BUCKETS));
        return List.of(index + ":" + id, index, index + "!" + id);
    }

    private static Script script(String name) {
        return Script.batched("checkout/orders", "checkout/" + name);
    }
}
