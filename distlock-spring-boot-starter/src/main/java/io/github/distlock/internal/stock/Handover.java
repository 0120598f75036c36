package io.github.distlock.internal.stock;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** An item's key as a ledger uses it, and the segments of an item that a ledger takes over. */
public record Handover(StockContext context, String item) {
    private static final Script MARK = Script.load("stock/item-mark");
    private static final Script FREEZE = Script.load("stock/segment-freeze");
    private static final Script SCAN = Script.load("stock/segment-scan");

    /**
     * What the item's key says.
     *
     * @param ledger the id of its ledger, or blank
     * @param generation that of its segments if it has any, or else that of its mirror, or else blank
     * @param onSale whether its segments are neither being deleted nor being restored
     */
    public record Mark(
            String ledger, String generation, List<String> segments, int limit, SaleWindow window, boolean onSale) {}

    /** The units that frozen segments have left, and all that they were ever given. */
    public record Totals(long left, long given) {}

    /**
     * A part of a segment's keys or buyers, with their values.
     *
     * @param cursor for the next one. It is "0" at the start and at the end
     */
    public record Page(String cursor, Map<String, String> values) {}

    public CompletableFuture<Mark> read() {
        return run(Catalog.ITEM_READ, Item.key(item), List.of())
                .thenApply(reply -> Catalog.Stored.of(item, reply)
                        .map(stored -> new Mark(
                                reply.text(5),
                                reply.text(0),
                                stored.item().segments(),
                                stored.item().limit(),
                                stored.item().window(),
                                stored.isOnSale()))
                        .orElseGet(
                                () -> new Mark(reply.text(5), reply.text(0), List.of(), 0, SaleWindow.ALWAYS, false)));
    }

    /** Has the key name this generation of the ledger, or removes it for a blank one. It does nothing if the key has changed. */
    public CompletableFuture<Reply> replace(Mark old, String ledger, String generation) {
        return run(MARK, Item.key(item), List.of(old.generation(), ledger, generation));
    }

    /** Stops all changes to the segments. From now on, only this ledger's applications can use the item. */
    public CompletableFuture<Totals> freeze(Mark mark, String ledger) {
        return replace(mark, ledger, "adopting")
                .thenCompose(marked -> Futures.all(mark.segments().stream()
                        .map(segment -> run(FREEZE, List.of(segment, Item.frozen(segment)), List.of()))
                        .toList()))
                .thenApply(replies -> {
                    if (replies.stream().anyMatch(reply -> reply.size() == 0)) {
                        throw new SegmentLostException(item);
                    }
                    Scan scan = Scan.of(replies);
                    return new Totals(scan.total(), scan.given());
                });
    }

    /**
     * Empty if the segment is no longer frozen.
     *
     * @param kinds the characters that may follow the segment's name in a key, or none for its buyers
     */
    public CompletableFuture<Optional<Page>> scan(String segment, String kinds, String cursor) {
        return run(SCAN, List.of(Item.frozen(segment), Item.buyers(segment)), List.of(cursor, kinds))
                .thenApply(reply -> {
                    Map<String, String> values = new LinkedHashMap<>();
                    for (int i = 1; i < reply.size(); i += 2) {
                        values.put((kinds.isEmpty() ? "" : segment) + reply.text(i), reply.text(i + 1));
                    }
                    return reply.size() == 0 ? Optional.empty() : Optional.of(new Page(reply.text(0), values));
                });
    }

    public CompletableFuture<List<Reply>> delete(Collection<String> keys) {
        return Futures.all(keys.stream()
                .map(key -> run(Generations.SEGMENT_DELETE, List.of(key), List.of()))
                .toList());
    }

    /** Deletes these segments, and all others that the item has ever had. */
    public CompletableFuture<?> deleteSegments(Mark mark) {
        SegmentIndex index = new SegmentIndex(context);
        return index.search(item, context.deadline()).thenCompose(found -> {
            List<String> segments = Stream.concat(
                            mark.segments().stream(), found.stream().map(SegmentIndex.Entry::segment))
                    .distinct()
                    .toList();
            return delete(segments.stream()
                            .flatMap(segment -> Stream.of(segment, Item.frozen(segment), Item.buyers(segment)))
                            .toList())
                    .thenCompose(deleted -> index.remove(found, segments, context.deadline()));
        });
    }

    private CompletableFuture<Reply> run(Script script, List<String> keys, List<?> args) {
        return Futures.retryable(context.store().run(script, keys, args, context.deadline()));
    }
}
