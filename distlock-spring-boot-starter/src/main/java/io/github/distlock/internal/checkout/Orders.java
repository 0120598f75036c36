package io.github.distlock.internal.checkout;

import io.github.distlock.internal.Digests;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.internal.redis.Slots;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.stock.Cart;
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
    static final int BUCKETS = 16;

    private static final List<String> INDEXES = IntStream.range(0, BUCKETS)
            .mapToObj(bucket -> "distlock:checkout:" + Slots.tag(bucket * (Slots.COUNT / BUCKETS)))
            .toList();

    private static final Script OPEN = script("open");
    private static final Script READ = script("read");
    private static final Script DECIDE = script("decide");
    private static final Script RELEASE = script("release");
    private static final Script REFUND = script("refund");
    private static final Script CLAIM = script("claim");
    private static final Script ANNOUNCE = script("announce");
    private static final Script UNDO = script("undo");
    private static final Script DUE = script("due");
    private static final Script SETTLED = Script.batched("checkout/settled");

    public CompletableFuture<Order> open(
            Cart cart, String attempt, List<String> segments, Duration hold, long deadline) {
        List<String> fields = Order.fieldsOf(cart, attempt, segments);
        return run(OPEN, cart.orderId(), Stream.concat(Stream.of(hold.toMillis()), fields.stream()), deadline);
    }

    public CompletableFuture<Order> read(String id, long deadline) {
        return run(READ, id, Stream.of(), deadline);
    }

    /** Moves the order on, unless it has left the phase in which it was read. */
    public CompletableFuture<Order> decide(Order order, Phase next, Optional<CartLine> refused, long deadline) {
        return move(order, next, refused.stream().flatMap(line -> Stream.of("refused", line.item())), deadline);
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
    CompletableFuture<Order> announce(String id, String announcer, Duration time, long deadline) {
        return run(ANNOUNCE, id, Stream.of(announcer, time.toMillis()), deadline);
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

    /** True if this call has taken the order out of the index. If a failover forgets that, a sweeper does it again. */
    CompletableFuture<Boolean> markSettled(Order order, long deadline) {
        long life = order.phase() == Phase.VOID ? 0 : context.orderTtl().toMillis();
        return context.store()
                .run(SETTLED, keys(order.id()), List.of(order.id(), order.attempt(), order.version(), life), deadline)
                .thenApply(reply -> reply.number(0) == 1);
    }

    /** The ids of up to so many orders that are due, which other sweepers leave alone for a second. */
    CompletableFuture<List<String>> claimDue(int bucket, int most, long deadline) {
        return context.store()
                .run(DUE, List.of(INDEXES.get(bucket)), List.of(most), deadline)
                .thenApply(Reply::texts);
    }

    private CompletableFuture<Order> move(Order order, Phase next, Stream<String> fields, long deadline) {
        return run(
                DECIDE, order.id(), Stream.concat(Stream.of(order.attempt(), order.phase(), next), fields), deadline);
    }

    private CompletableFuture<Order> run(Script script, String id, Stream<?> args, long deadline) {
        return context.send(script, keys(id), Stream.concat(Stream.of(id), args).toList(), deadline)
                .thenApply(record -> new Order(id, record.fields(record::text)));
    }

    private static List<String> keys(String id) {

        String index = INDEXES.get(Digests.bucket(id, BUCKETS));
        return List.of(index + ":" + id, index);
    }

    private static Script script(String name) {
        return Script.batched("checkout/orders", "checkout/" + name);
    }
}
