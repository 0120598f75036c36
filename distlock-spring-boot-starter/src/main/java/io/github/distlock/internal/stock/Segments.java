package io.github.distlock.internal.stock;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.redis.Durability;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/**
 * Reads an item's segments and moves units between them, within one call's deadline.
 *
 * <p>Invariant: a taker hears only of totals that the giver's replicas have, so no failover can double a unit. That
 * holds even where the other stock calls do not wait. A failover that forgets the taker's half leaves the units in transit.
 */
record Segments(StockStore store, Catalog.Cached cached, long deadline) {
    private static final Script READ = Script.batched("stock/segment-read");
    private static final Script GIVE = Script.load("stock/give").with(Durability.WRITE);
    private static final Script TAKE = Script.load("stock/transfers", "stock/take");

    /**
     * What the richest segments should give for the home to get the units that it lacks. Each gives at least half of what
     * it has, so that pulls stay rare.
     */
    static Map<Integer, Long> plan(int segments, IntToLongFunction units, int home, long lacking) {
        Map<Integer, Long> wanted = new HashMap<>();
        Iterator<Integer> richest = IntStream.range(0, segments)
                .filter(i -> i != home && units.applyAsLong(i) > 0)
                .boxed()
                .sorted(Comparator.comparingLong(i -> -units.applyAsLong(i)))
                .iterator();
        for (long rest = lacking; rest > 0 && richest.hasNext(); ) {
            int giver = richest.next();
            long has = units.applyAsLong(giver);
            long amount = Math.min(has, Math.max(rest, has / 2));
            wanted.put(giver, amount);
            rest -= amount;
        }
        return wanted;
    }

    CompletableFuture<Scan> scan(Durability durability) {
        Script read = READ.with(durability);
        return Futures.retryable(Futures.all(cached.item().segments().stream()
                        .map(segment -> store.run(read, List.of(segment), List.of(), deadline))
                        .toList()))
                .thenApply(replies -> {
                    Scan scan = Scan.of(replies);
                    cached.estimate().learn(scan);
                    cached.scans().learn(scan);
                    return scan;
                });
    }

    /** As {@link #send}, until the home would have the quantity. It counts the units that are on their way there. */
    CompletableFuture<List<String>> gather(Scan scan, int home, long quantity) {
        long lacking = quantity
                - scan.units(home)
                - IntStream.range(0, scan.size())
                        .mapToLong(giver -> scan.inTransit(giver, home))
                        .sum();
        Map<Integer, Long> wanted = plan(scan.size(), scan::units, home, lacking);
        boolean enough = wanted.values().stream().mapToLong(Long::longValue).sum() >= lacking;
        IntStream.range(0, scan.size())
                .filter(giver -> scan.inTransit(giver, home) > 0)
                .forEach(giver -> wanted.putIfAbsent(giver, 0L));
        return enough ? send(wanted, home) : finishOthersTransfers(scan, home).thenCompose(done -> send(wanted, home));
    }

    /** Has each giver send so many units, if it has them. Returns the transfers, for the home to take in. */
    CompletableFuture<List<String>> send(Map<Integer, Long> wanted, int home) {
        return Futures.retryable(Futures.all(wanted.entrySet().stream()
                        .map(giver -> give(giver.getKey(), home, giver.getValue()))
                        .toList()))
                .thenApply(transfers -> transfers.stream().flatMap(List::stream).toList());
    }

    /** Their clients may have died. The units can be pulled from where they arrive. */
    private CompletableFuture<?> finishOthersTransfers(Scan scan, int home) {
        List<CompletableFuture<Reply>> arrivals = new ArrayList<>();
        for (int taker = 0; taker < scan.size(); taker++) {
            List<String> key = List.of(cached.item().segments().get(taker));
            for (int giver = 0; taker != home && giver < scan.size(); giver++) {
                if (scan.inTransit(giver, taker) > 0) {
                    arrivals.add(
                            give(giver, taker, 0).thenCompose(transfer -> store.run(TAKE, key, transfer, deadline)));
                }
            }
        }
        return Futures.retryable(Futures.all(arrivals));
    }

    private CompletableFuture<List<String>> give(int giver, int taker, long units) {
        return store.run(GIVE, List.of(cached.item().segments().get(giver)), List.of(taker, units), deadline)
                .thenApply(reply -> {
                    if (reply.size() == 0) {
                        return List.of();
                    }
                    cached.estimate().noteTransfer(giver, taker, reply.number(1), reply.number(2));
                    return List.of(Integer.toString(giver), reply.text(0));
                });
    }
}
