package io.github.distlock.internal.stock;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.internal.redis.Slots;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/**
 * Lets a restore find the segments that have outlived their item's key, and from which other instances may still sell. Each
 * segment is listed under its item's name in its own slot, and an item uses only one slot in 61, so there are few to search.
 */
final class Traces {
    /** A prime, so that every master has some of an item's slots however they are dealt out. */
    private static final int STRIDE = 61;

    private static final Script TRACE = Script.batched("stock/trace");

    private final StockRedis store;

    Traces(StockRedis store) {
        this.store = store;
    }

    /** Hash tags for a new generation's segments, which go round the masters. */
    List<String> spread(String name, int count) {
        int first = firstSlot(name);
        List<List<Integer>> masters = store.redis().slotsByMaster().stream()
                .map(slots ->
                        slots.stream().filter(slot -> slot % STRIDE == first).toList())
                .filter(slots -> !slots.isEmpty())
                .toList();
        Random random = ThreadLocalRandom.current();
        int start = random.nextInt(masters.size());
        return IntStream.range(start, start + count)
                .mapToObj(i -> masters.get(i % masters.size()))
                .map(slots -> Slots.tag(slots.get(random.nextInt(slots.size()))))
                .toList();
    }

    CompletableFuture<Reply> add(String name, String segment, long deadline) {
        return store.send(TRACE, key(name, Slots.of(segment)), List.of("SADD", segment), deadline);
    }

    CompletableFuture<Reply> remove(String name, String segment, long deadline) {
        return store.send(TRACE, key(name, Slots.of(segment)), List.of("SREM", segment), deadline);
    }

    /** The item's segments, of any generation. */
    List<String> search(String name, long deadline) {
        return Futures.awaitHarmless(Futures.all(
                        IntStream.iterate(firstSlot(name), slot -> slot < Slots.COUNT, slot -> slot + STRIDE)
                                .mapToObj(slot -> store.send(TRACE, key(name, slot), List.of("SMEMBERS"), deadline))
                                .toList()))
                .stream()
                .flatMap(reply -> IntStream.range(0, reply.size()).mapToObj(reply::text))
                .toList();
    }

    private static int firstSlot(String name) {
        return Slots.of(name) % STRIDE;
    }

    private static List<String> key(String name, int slot) {
        return List.of("distlock:segments:" + Slots.tag(slot) + ":" + name);
    }
}
