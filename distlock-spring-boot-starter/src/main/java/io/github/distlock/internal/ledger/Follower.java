package io.github.distlock.internal.ledger;

import static io.github.distlock.internal.Futures.await;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.database.Link;
import io.github.distlock.internal.ledger.books.Books;
import io.github.distlock.internal.ledger.mirror.Mirror;
import io.github.distlock.internal.ledger.mirror.Position;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.ledger.model.Guard;
import io.github.distlock.internal.ledger.model.Run;
import io.github.distlock.internal.stock.Handover;
import io.github.distlock.internal.stock.Refusals;
import io.github.distlock.internal.stock.StockContext;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Brings what Redis has of one item up to the ledger, once, on a connection of distlock's own. A rebuild is the same from nothing. */
final class Follower {

    private static final Timer POLL = new Timer("an instance looks whether another one's rebuild has ended");
    private static final long POLL_PAUSE = MILLISECONDS.toNanos(20);
    private static final int PAGE = 1000;

    private final StockContext context;
    private final Link link;
    private final Books books;
    private final Handover redis;
    private final String id;
    private final Incidents incidents;

    /** What this instance had found before this follower began. */
    private final @Nullable Followed earlier;

    private boolean reported;

    /** The item's present generation, the copy of its mirror, and the number of changes that this has had. */
    record Followed(Generation item, String copy, long applied) {}

    Follower(
            StockContext context,
            Link link,
            Books books,
            String item,
            @Nullable Followed earlier,
            Incidents incidents) {
        this.earlier = earlier;
        this.incidents = incidents;
        this.context = context;
        this.link = link;
        this.books = books;
        this.redis = new Handover(context, item);
        this.id = context.newId();
    }

    /**
     * Empty if there is no such item.
     *
     * @param ended as for {@link Mirror#follow}
     */
    Optional<Followed> run(List<String> ended) {
        while (true) {
            Optional<Generation> item = find();
            Optional<Followed> followed = item.flatMap(present -> catchUp(present, ended));
            if (item.isEmpty() || followed.isPresent()) {
                return followed;
            }
        }
    }

    /** Makes the item's key agree with its row. The key is read first, so whatever it names is no newer than the row. */
    private Optional<Generation> find() {
        while (true) {
            Handover.Mark mark = await(redis.read());
            Optional<Generation> item = present();
            String generation = item.map(Generation::id).orElse("");
            if (mark.segments().isEmpty() && mark.generation().equals(generation)) {
                return item;
            }
            String ledger = ledgerId();
            if (!mark.ledger().isEmpty() && !mark.ledger().equals(ledger)) {
                throw Refusals.foreign(redis.item());
            }
            if (!mark.segments().isEmpty()) {
                generation = adopt(mark, ledger);
            } else if (!mark.generation().isEmpty()) {
                await(new Mirror(context, mark.generation()).delete());
            }
            await(redis.replace(mark, ledger, generation));
        }
    }

    /** Each step can be repeated, by this instance or another. Nothing sells before the last, since each one comes through here. */
    private String adopt(Handover.Mark mark, String ledger) {
        Adoption adoption = new Adoption(context, redis, mark, books);
        adoption.copy(ledger);
        link.restart(true);
        Optional<Generation> item = present();
        if (item.equals(Optional.of(adoption.item()))
                && catchUp(adoption.item(), List.of()).isPresent()) {
            adoption.moveHolds(ledger);
        }
        await(redis.deleteSegments(mark));
        return item.map(Generation::id).orElse("");
    }

    /** Empty if the generation has been deleted. */
    private Optional<Followed> catchUp(Generation item, List<String> ended) {
        Mirror mirror = new Mirror(context, item.id());
        while (true) {
            Position start = await(mirror.position(id));
            link.restart(false);
            if (start.busy()) {
                await(context.clock().pause(POLL, POLL_PAUSE));
                continue;
            }
            List<Guard> guards = books.counts().guards(item);
            if (guards.isEmpty() || start.isAheadOf(guards)) {
                startAgain(mirror, item, guards);
                if (guards.isEmpty()) {
                    return Optional.empty();
                }
                continue;
            }
            if (start.copy().equals(id)) {
                report(item, Incidents.Cause.LOST);
            } else if (earlier != null && earlier.copy().equals(start.copy()) && start.applied() < earlier.applied()) {
                report(item, Incidents.Cause.OLDER);
            }
            Position at = start;
            do {
                List<Run> runs = books.entries().fill(item, at.nextRuns(guards, PAGE));
                at = await(mirror.follow(id, start, guards, runs, ended));
            } while (!at.caughtUp() && !at.busy() && at.copy().equals(start.copy()));
            if (at.caughtUp()) {
                return Optional.of(new Followed(item, at.copy(), at.applied()));
            }
        }
    }

    /** For a mirror that has more than the ledger. Asking for the ledger's id shows that this is no replica, which merely lags. */
    private void startAgain(Mirror mirror, Generation item, List<Guard> guards) {
        ledgerId();
        if (!guards.isEmpty()) {
            report(item, Incidents.Cause.AHEAD);
        } else if (present().equals(Optional.of(item))) {
            throw new DistlockException("The ledger has lost the counts of " + LogText.quoted(item.item())
                    + ". Restore its tables together");
        }
        await(mirror.delete());
    }

    private void report(Generation item, Incidents.Cause cause) {
        if (!reported) {
            reported = true;
            incidents.rebuild(item, cause);
        }
    }

    private Optional<Generation> present() {
        link.restart(false);
        return books.items().find(redis.item());
    }

    private String ledgerId() {
        link.restart(false);
        String ledger = books.counts().ledgerId(context.random().nextLong(Long.MAX_VALUE));
        link.restart(true);
        return ledger;
    }
}
