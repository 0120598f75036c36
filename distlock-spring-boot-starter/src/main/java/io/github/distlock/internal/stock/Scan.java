package io.github.distlock.internal.stock;

import io.github.distlock.internal.redis.Reply;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * An item's segments, each read at its own moment.
 *
 * <p>A segment's balance is its units, plus all that it ever gave, less all that it ever took. Neither half of a
 * transfer changes a balance, so the balances add up to the units left whatever is in transit.
 */
final class Scan {
    private final List<Map<String, Long>> segments;

    Scan(List<Reply> replies) {
        this.segments = replies.stream().map(Scan::fields).toList();
    }

    int size() {
        return segments.size();
    }

    long total() {
        return segments.stream()
                .flatMap(fields -> fields.entrySet().stream())
                .mapToLong(field ->
                        field.getKey().equals("units") || field.getKey().startsWith("out:")
                                ? field.getValue()
                                : field.getKey().startsWith("in:") ? -field.getValue() : 0)
                .sum();
    }

    long units(int segment) {
        return field(segment, "units");
    }

    long inTransit(int giver, int taker) {
        return Math.max(0, field(giver, "out:" + taker) - field(taker, "in:" + giver));
    }

    /**
     * If so, balances only fell in between, and at some moment no more than this scan's total was left. A failover that
     * forgets an unconfirmed sale is a restock too, though it raises no version.
     */
    boolean hadNoRestockUntil(Scan later) {
        return later.total() <= total()
                && IntStream.range(0, size()).allMatch(i -> field(i, "version") == later.field(i, "version"));
    }

    private long field(int segment, String name) {
        return segments.get(segment).getOrDefault(name, 0L);
    }

    private static Map<String, Long> fields(Reply reply) {
        if (reply.size() == 0) {
            throw new SegmentGoneException();
        }
        Map<String, Long> fields = new HashMap<>();
        for (int i = 0; i < reply.size(); i += 2) {
            fields.put(reply.text(i), reply.number(i + 1));
        }
        return fields;
    }
}
