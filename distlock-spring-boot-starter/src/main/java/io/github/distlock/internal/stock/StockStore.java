package io.github.distlock.internal.stock;

import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Where stock and carts are kept. It runs the scripts in {@code META-INF/distlock}, and never blocks. */
public interface StockStore {
    static StockStore on(Redis redis) {
        return new StockStore() {
            @Override
            public CompletableFuture<Reply> run(Script script, List<String> keys, List<?> args, long deadline) {
                return redis.repeatable(script, keys, args, deadline);
            }

            @Override
            public List<List<Integer>> slotsByMaster(IntStream slots) {
                return redis.slotsByMaster(slots);
            }
        };
    }

    /** Sends the script until it is answered or the deadline passes, so it may run more than once. */
    CompletableFuture<Reply> run(Script script, List<String> keys, List<?> args, long deadline);

    /** Which of these slots each master has, in the same order. */
    List<List<Integer>> slotsByMaster(IntStream slots);
}
