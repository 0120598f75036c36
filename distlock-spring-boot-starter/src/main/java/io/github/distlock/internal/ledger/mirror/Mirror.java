package io.github.distlock.internal.ledger.mirror;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.ledger.model.Entry;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.ledger.model.Guard;
import io.github.distlock.internal.ledger.model.Plan;
import io.github.distlock.internal.ledger.model.Run;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.internal.stock.SaleWindow;
import io.github.distlock.internal.stock.StockContext;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/**
 * One generation's copy in Redis: its guards, its buyers' counts, a filter of its entries, and the holds on it.
 *
 * <p>Invariant: but for the holds, it has only what was read from the ledger after its commit. So however much Redis forgets, it is the
 * ledger as of some number for each guard, and can go on from there.
 */
public record Mirror(StockContext context, String generation) {
    /** In place of the changes that a caller has seen, for one that has just had the mirror catch up. */
    public static final long CAUGHT_UP = -1;

    /** How long an entry's hold lasts unless it is renewed. */
    public static final Duration LIFE = Duration.ofSeconds(4);

    /** After its commit it only waits to be followed. */
    private static final Duration LIFE_AFTER_COMMIT = Duration.ofMinutes(1);

    /** A cart's hold ends by itself so long after the cart, whose record may be lost or on a master with another clock. */
    private static final Duration GRACE = Duration.ofSeconds(2);

    private static final String PREFIX = "distlock:mirror:{";
    private static final Script HOLD = Script.batched("mirror/holds", "mirror/plan", "stock/window", "mirror/hold");
    private static final Script NEW_HOLD = HOLD.sheddable();
    private static final Script KEEP = Script.batched("mirror/holds", "mirror/keep");
    private static final Script DROP = Script.batched("mirror/holds", "mirror/drop");
    private static final Script RELEASE = Script.batched("mirror/holds", "mirror/release");
    private static final Script PROLONG = Script.batched("mirror/holds", "mirror/prolong");
    private static final Script UNITS = Script.batched("mirror/holds", "mirror/units");
    private static final Script LOOK = Script.batched("mirror/holds", "mirror/look");
    private static final Script FOLLOW = Script.load("mirror/holds", "mirror/follow");
    private static final Script DELETE = Script.load("mirror/delete");

    /** What a hold needs. */
    public enum Need {
        /** A key that the ledger surely lacks. */
        NEW,
        ANY,
        /** The hold of its cart, whose units it takes over. */
        RESERVED,
        /** As NEW, but it only asks, and nothing is held. */
        LOOK
    }

    /**
     * A wish for a hold.
     *
     * @param limit the most units that the mirror may count for the buyer
     * @param own the guards that the caller's transaction has locked, with the units that it has added to them
     */
    public record Wish(Entry entry, String owner, Need need, long limit, Plan own, SaleWindow window) {}

    /** Whether a cart's line was placed in a mirror. */
    public static boolean has(CartLine line) {
        return line.segment().startsWith(PREFIX);
    }

    /** That of the line's generation. For a line on a segment, it is the one that the item gets when it is adopted. */
    public static Mirror of(StockContext context, CartLine line) {
        String place = line.segment();
        return new Mirror(
                context,
                has(line)
                        ? place.substring(PREFIX.length(), place.length() - 1)
                        : Generation.idFrom(line.generation()));
    }

    public String key() {
        return PREFIX + generation + "}";
    }

    /** Holds units for an entry that is about to be written. It waits for no replica, since the database will decide. */
    public CompletableFuture<Answer> hold(Wish wish, long seen, long deadline) {
        return run(
                        wish.need() == Need.NEW && wish.entry().units() < 0 ? NEW_HOLD : HOLD,
                        argsOf(wish, "s", LIFE.toMillis(), seen),
                        deadline)
                .thenApply(Answer::of);
    }

    /**
     * Holds units for a cart's line.
     *
     * @param rank higher for a later attempt at the same order, whose hold an earlier one never replaces
     */
    public CompletableFuture<Answer> reserve(Wish wish, Instant expiry, long rank, long seen, long deadline) {
        List<Object> args = new ArrayList<>(argsOf(wish, "c", expiry.plus(GRACE).toEpochMilli(), seen));
        args.add(rank);
        CompletableFuture<Answer> answer =
                context.send(HOLD, keys(), args, deadline).thenApply(Answer::of);
        return wish.need() == Need.LOOK ? Futures.retryable(answer) : answer;
    }

    /** For a cart that is about to be extended by this hold, within one call's time. False if its line is not held. */
    public CompletableFuture<Boolean> prolong(CartLine line, Duration hold, long deadline) {
        List<?> args = List.of(
                Entry.keyOf(line),
                line.attempt(),
                hold.plus(context.timeout()).plus(GRACE).toMillis());
        return Futures.retryable(context.send(PROLONG, keys(), args, deadline))
                .thenApply(reply -> reply.number(0) == 1);
    }

    public CompletableFuture<Reply> release(CartLine line, Instant expiry, long deadline) {
        return context.send(
                RELEASE,
                keys(),
                List.of(Entry.keyOf(line), line.attempt(), expiry.plus(GRACE).toEpochMilli()),
                deadline);
    }

    public CompletableFuture<Reply> renew(Entry entry, String owner, Plan plan, Duration life) {
        return keep(entry, owner, plan, "open", life);
    }

    /** Notes that the entry's transaction has committed. */
    public CompletableFuture<Reply> end(Entry entry, String owner, Plan plan) {
        return keep(entry, owner, plan, "ended", LIFE_AFTER_COMMIT);
    }

    public CompletableFuture<Reply> drop(Entry entry, String owner, boolean mayHaveCommitted) {
        return run(DROP, List.of(entry.key(), owner, mayHaveCommitted ? 1 : 0), context.deadline());
    }

    /** Counts the free units, and asks for a key unless that is blank. */
    public CompletableFuture<Answer> look(String key, long seen, long deadline) {
        return run(LOOK, List.of(seen, key), deadline).thenApply(Answer::of);
    }

    /** Counts the free units and those in carts. The answer's detail has both, with a space between. */
    public CompletableFuture<Answer> units(long seen, long deadline) {
        return run(UNITS, List.of(seen), deadline).thenApply(Answer::of);
    }

    /** Makes the empty mirror of a generation that is about to be written, so that one which is missing later has been lost. */
    public CompletableFuture<Position> begin() {
        return position(context.newId());
    }

    /** It makes an empty mirror if there is none, whose copy then has the follower's id. */
    public CompletableFuture<Position> position(String follower) {
        return run(FOLLOW, List.of(follower, "", 0, "", ""), context.deadline()).thenApply(Position::of);
    }

    /**
     * Applies the runs.
     *
     * @param start where the mirror was before the guards were read
     * @param guards none for a generation that is not committed yet
     * @param ended the key and the owner of each hold whose transaction had committed by then
     */
    public CompletableFuture<Position> follow(
            String follower, Position start, List<Guard> guards, List<Run> runs, List<String> ended) {
        String numbers =
                guards.stream().map(guard -> Long.toString(guard.seq())).collect(Collectors.joining(" "));
        List<Object> args =
                new ArrayList<>(List.of(follower, start.copy(), start.doubts(), numbers, String.join(" ", ended)));
        for (Run run : runs) {
            Guard guard = guards.get(run.guard());
            String entries = run.entries().stream()
                    .map(entry -> (entry.hasCall() ? entry.key() : "") + ":" + entry.buyerKey() + ":" + entry.counted())
                    .collect(Collectors.joining(" "));
            args.addAll(List.of(
                    run.guard(), run.after(), run.until(), run.until() == guard.seq() ? guard.units() : "", entries));
        }
        return run(FOLLOW, args, context.deadline()).thenApply(Position::of);
    }

    public CompletableFuture<Reply> delete() {
        return run(DELETE, List.of(), context.deadline());
    }

    private CompletableFuture<Reply> keep(Entry entry, String owner, Plan plan, String state, Duration life) {
        return run(
                KEEP,
                List.of(entry.key(), owner, state, entry.units(), entry.buyerKey(), plan.toString(), life.toMillis()),
                context.deadline());
    }

    private static List<Object> argsOf(Wish wish, String kind, long time, long seen) {
        Entry entry = wish.entry();
        return List.of(
                seen,
                kind + entry.key(),
                wish.owner(),
                entry.units(),
                entry.buyerKey(),
                wish.limit(),
                time,
                wish.own().toString(),
                wish.need().name().toLowerCase(Locale.ROOT),
                wish.window().text());
    }

    private CompletableFuture<Reply> run(Script script, List<?> args, long deadline) {
        return Futures.retryable(context.store().run(script, keys(), args, deadline));
    }

    private List<String> keys() {
        return List.of(key(), key() + ":holds");
    }
}
