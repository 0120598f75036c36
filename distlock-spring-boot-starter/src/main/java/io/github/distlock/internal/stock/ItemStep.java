package io.github.distlock.internal.stock;

import io.github.distlock.internal.redis.Script;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What can happen to the key of one generation of an item. A step on a generation that has lost the key does nothing. */
enum ItemStep {
    /** It counts as deleted from now on. */
    MARK,
    /** As MARK, unless it is on sale: a restore that has not ended will fail. */
    SEIZE,
    /** A restore ends. */
    PUBLISH,
    /** The key loses the TTL that it was created with. */
    KEEP,
    /** Its segments are listed in the {@link SegmentIndex}. */
    INDEXED,
    /** The key goes. */
    REMOVE;

    private static final Script CHANGE = Script.load("stock/item-change");

    /** Tells whether the generation is on sale after the step. */
    CompletableFuture<Boolean> take(StockContext context, Item item, long deadline) {
        return context.send(CHANGE, Item.key(item.name()), List.of(item.generation(), this), deadline)
                .thenApply(reply -> reply.number(0) == 1);
    }
}
