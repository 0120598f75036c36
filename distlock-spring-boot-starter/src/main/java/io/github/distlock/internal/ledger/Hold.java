package io.github.distlock.internal.ledger;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.Timer;
import io.github.distlock.internal.ledger.mirror.Answer;
import io.github.distlock.internal.ledger.mirror.Mirror;
import io.github.distlock.internal.ledger.model.Entry;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.ledger.model.Plan;
import io.github.distlock.internal.transaction.Fate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One entry's hold in its mirror, from before its first statement until after its transaction. It is renewed meanwhile. */
final class Hold {
    static final Timer RENEWAL = new Timer("the hold of an open sale is renewed");

    /** The later holds of a large batch last twice as long after each renewal, or renewing them all would keep Redis busy. */
    private static final int PROMPTLY_RENEWED = 100;

    private final Items items;
    private final Call call;
    private final Generation item;
    private final Entry entry;
    private final Mirror mirror;
    private final String owner;
    private final int growth;
    private volatile Duration life = Mirror.LIFE;
    private volatile Answer answer = Answer.GONE;
    private @Nullable Future<?> renewal;
    private boolean over;

    Hold(Items items, Call call, Generation item, Entry entry) {
        this.items = items;
        this.call = call;
        this.item = item;
        this.entry = entry;
        this.mirror = items.mirrorOf(item);
        this.growth = call.uncommitted().entries() < PROMPTLY_RENEWED ? 1 : 2;
        this.owner = items.context().newId();
    }

    Supplier<Answer> ask(Mirror.Need need) {
        Mirror.Wish wish = call.uncommitted().wish(item, entry, owner, need);
        Supplier<Answer> asked = items.ask(call, item, seen -> mirror.hold(wish, seen, call.deadline()));
        return () -> {
            answer = asked.get();
            if (answer.verdict() == Answer.Verdict.HELD) {
                renewLater();
            }
            return answer;
        };
    }

    boolean isShared() {
        return answer.verdict() == Answer.Verdict.SHARED;
    }

    boolean mayBeRepeat() {
        return answer.known();
    }

    Plan plan() {
        return Plan.parse(answer.detail());
    }

    /** The entry is written, and stands or falls with the call's transaction. */
    void written() {
        Plan plan = plan();
        call.uncommitted().note(item, entry, plan, 1);
        if (isShared()) {
            // The transaction whose hold this was has rolled back.
            renew();
        }
        Consumer<List<String>> follower = items.laterFollower(call, item);
        call.follow(fate -> {
            call.uncommitted().note(item, entry, plan, -1);
            if (fate != Fate.COMMITTED) {
                return drop(fate == Fate.UNKNOWN);
            }
            stop();
            CompletableFuture<?> told = mirror.end(entry, owner, plan)
                    .whenComplete((reply, failure) -> follower.accept(List.of(entry.key(), owner)));
            // A sale's hold stands for it until it is followed, so only new units are waited for.
            return entry.units() > 0 ? told : completedFuture(true);
        });
    }

    /** Nothing was written. It never fails, since the hold also ends by itself. */
    CompletableFuture<Boolean> giveBack() {
        return answer.verdict() == Answer.Verdict.HELD ? drop(false) : completedFuture(true);
    }

    CompletableFuture<Boolean> drop(boolean mayHaveCommitted) {
        stop();
        return mirror.drop(entry, owner, mayHaveCommitted).handle((reply, failure) -> true);
    }

    private void renew() {
        Duration next = life.multipliedBy(growth);
        life = next;
        mirror.renew(entry, owner, plan(), next);
        renewLater();
    }

    private synchronized void renewLater() {
        if (!over) {
            renewal = items.context().clock().after(RENEWAL, life.toNanos() / 4, this::renew);
        }
    }

    private synchronized void stop() {
        over = true;
        if (renewal != null) {
            renewal.cancel(false);
        }
    }
}
