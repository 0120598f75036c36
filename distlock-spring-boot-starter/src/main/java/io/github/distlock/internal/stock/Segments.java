package io.github.distlock.internal.stock;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.redis.Durability;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Reads an item's segments and moves units between them, within one call's deadline.
 *
 * <p>Invariant: a taker hears only of totals that the giver's replicas have, so no failover can double a unit. That
 * holds even where the other stock calls do not wait. A failover that forgets the taker's half leaves the units in transit.
 */
final class Segments {
    private static final Script READ = Script.load("stock/segment-read");
    private static final Script GIVE = Script.load("stock/give").with(Durability.WRITE);
    private static final Script TAKE = Script.load("stock/transfers", "stock/take");

    private final Redis redis;
    private final Item item;
    private final long deadline;

    Segments(Redis redis, Item item, long deadline) {
        this.redis = redis;
        this.item = item;
        this.deadline = deadline;
    }

    Scan scan(Durability durability) {
        Script read = READ.with(durability);
        return new Scan(Futures.awaitHarmless(Futures.all(item.segments().stream()
                .map(segment -> redis.repeatable(read, List.of(segment), List.of(), deadline))
                .toList())));
    }

    /**
     * Has the richest segments give until the home would have the quantity. Each gives at least half of what it has,
     * so that pulls stay rare.
     *
     * @return the transfers, for the home to take in
     */
    List<String> gather(Scan scan, int home, long quantity) {
        long lacking = quantity
                - scan.units(home)
                - IntStream.range(0, scan.size())
                        .mapToLong(giver -> scan.inTransit(giver, home))
                        .sum();
        List<CompletableFuture<List<String>>> transfers = new ArrayList<>();
        for (int giver : IntStream.range(0, scan.size())
                .filter(i -> i != home)
                .boxed()
                .sorted(Comparator.comparingLong(i -> -scan.units(i)))
                .toList()) {
            long wanted = lacking > 0 ? Math.min(scan.units(giver), Math.max(lacking, scan.units(giver) / 2)) : 0;
            if (wanted > 0 || scan.inTransit(giver, home) > 0) {
                transfers.add(give(giver, home, wanted));
                lacking -= wanted;
            }
        }
        if (lacking > 0) {
            finishOthersTransfers(scan, home);
        }
        return Futures.awaitHarmless(Futures.all(transfers)).stream()
                .flatMap(List::stream)
                .toList();
    }

    /** Their clients may have died. The units can be pulled from where they arrive. */
    private void finishOthersTransfers(Scan scan, int home) {
        List<CompletableFuture<Reply>> arrivals = new ArrayList<>();
        for (int taker = 0; taker < scan.size(); taker++) {
            List<String> key = List.of(item.segments().get(taker));
            for (int giver = 0; taker != home && giver < scan.size(); giver++) {
                if (scan.inTransit(giver, taker) > 0) {
                    arrivals.add(give(giver, taker, 0)
                            .thenCompose(transfer -> redis.repeatable(TAKE, key, transfer, deadline)));
                }
            }
        }
        Futures.awaitHarmless(Futures.all(arrivals));
    }

    private CompletableFuture<List<String>> give(int giver, int taker, long units) {
        return redis.repeatable(GIVE, List.of(item.segments().get(giver)), List.of(taker, units), deadline)
                .thenApply(total -> total.size() == 0 ? List.of() : List.of(Integer.toString(giver), total.text(0)));
    }
}
