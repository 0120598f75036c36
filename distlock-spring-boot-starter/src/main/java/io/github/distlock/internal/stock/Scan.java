package io.github.distlock.internal.stock;

import io.github.distlock.internal.redis.Reply;
import java.util.List;
import java.util.Map;

/**
 * An item's segments, each read at its own moment.
 *
 * <p>A segment's balance is its units, plus all that it ever gave, less all that it ever took. Neither half of a
 * transfer changes a balance, so the balances add up to the units left whatever is in transit.
 */
record Scan(List<Map<String, Long>> segments) {
    static Scan of(List<Reply> replies) {
        return new Scan(replies.stream().map(Scan::fields).toList());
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

    /** All the units that the item was ever given. */
    long given() {
        return field(0, "loaded");
    }

    long units(int segment) {
        return field(segment, "units");
    }

    long inTransit(int giver, int taker) {
        return Math.max(0, field(giver, "out:" + taker) - field(taker, "in:" + giver));
    }

    /**
     * The most units that were left at the moment between the two scans. That is this one's total, plus what was put in
     * after a segment was read. A failover that forgets an unconfirmed sale brings units back too, and then only the
     * later total shows them.
     */
    long mostLeftBefore(Scan later) {
        long given = later.given();
        long most = total();
        for (int i = 0; i < size() && most < given; i++) {
            long restocked = later.field(i, "restocked") - field(i, "restocked");
            most += restocked >= 0 ? Math.min(restocked, given) : given;
        }
        return Math.max(later.total(), Math.min(most, given));
    }

    private long field(int segment, String name) {
        return segments.get(segment).getOrDefault(name, 0L);
    }

    private static Map<String, Long> fields(Reply reply) {
        if (reply.size() == 0) {
            throw new SegmentGoneException();
        }
        return reply.fields(reply::number);
    }
}
