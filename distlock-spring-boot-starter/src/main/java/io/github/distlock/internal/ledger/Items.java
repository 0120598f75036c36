package io.github.distlock.internal.ledger;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.ledger.mirror.Answer;
import io.github.distlock.internal.ledger.mirror.Mirror;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.internal.stock.Checks;
import io.github.distlock.internal.stock.Refusals;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.internal.transaction.Fate;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds items, and decides when their mirrors can be believed.
 *
 * <p>Invariant: a mirror's refusal reaches a caller only if this instance has had it catch up since Redis can last have been replaced,
 * and it has at least as many changes as then.
 */
record Items(StockContext context, Followers followers) {
    /** An item that is in use is compared with its ledger so often, for what a proxy or a dead client has hidden. */
    private static final long AUDIT = SECONDS.toNanos(3);

    /** One that has been idle for so long is compared before it is used. */
    private static final long TRUST = SECONDS.toNanos(60);

    /** The item's generation. The ledger is asked unless the remembered one will do. */
    Optional<Generation> find(Call call, String name, Predicate<Generation> willDo) {
        Followers.Known known = call.uncommitted().has(name) ? null : trusted(call, name);
        if (known == null || !willDo.test(known.item())) {
            return findNow(call, name, call.deadline());
        }
        if (context.clock().now() - known.asOf() > AUDIT) {
            followers.followLater(keyOf(call, name), known.pinned(), List.of());
        }
        return Optional.of(known.item());
    }

    Optional<Generation> findNow(Call call, String name, long deadline) {
        Checks.text("item", name);
        return call.uncommitted().has(name)
                ? call.uncommitted().item(name)
                : followers
                        .followNow(keyOf(call, name), call.pinned(), deadline)
                        .map(Followers.Known::item);
    }

    Generation require(Call call, String name) {
        return find(call, name, any -> true).orElseThrow(() -> Refusals.unknown(name));
    }

    /** It also checks that there is a buyer if the item needs one. */
    Generation require(Call call, String name, @Nullable String buyer) {
        Generation item = find(call, name, known -> known.limit() == 0 || buyer != null)
                .orElseThrow(() -> Refusals.unknown(name));
        Checks.buyer(name, item.limit(), buyer);
        return item;
    }

    /** Empty if the line's generation has been deleted. */
    Optional<Generation> of(Call call, CartLine line) {
        Predicate<Generation> hasLine =
                item -> item.id().equals(Mirror.of(context, line).generation());
        return find(call, line.item(), hasLine).filter(hasLine);
    }

    Mirror mirrorOf(Generation item) {
        return new Mirror(context, item.id());
    }

    /**
     * Sends a question at once, so that several can travel together. Its answer can be believed.
     *
     * @param question takes the number of changes that the mirror must have had
     */
    Supplier<Answer> ask(Call call, Generation item, LongFunction<CompletableFuture<Answer>> question) {
        Followers.Known known = followers.known(keyOf(call, item.item()));
        long seen =
                known != null && known.item().equals(item) ? known.followed().applied() : 0;
        CompletableFuture<Answer> first = question.apply(seen);
        return () -> {
            Answer answer = Futures.await(first);
            long needed = seen;
            while (answer.verdict() == Answer.Verdict.AGAIN || isDoubtful(call, item, answer)) {
                if (answer.verdict() != Answer.Verdict.AGAIN) {
                    needed = Mirror.CAUGHT_UP;
                    if (!catchUp(call, item)) {
                        return Answer.GONE;
                    }
                } else if (context.clock().now() >= call.deadline()) {
                    throw Call.late();
                }
                answer = Futures.await(question.apply(needed));
            }
            return answer;
        };
    }

    Supplier<Answer> look(Call call, Generation item, String key) {
        return ask(call, item, seen -> mirrorOf(item).look(key, seen, call.deadline()));
    }

    /** False if the generation has been deleted. */
    boolean catchUp(Call call, Generation item) {
        call.retry(item.id());
        if (!call.uncommitted().item(item.item()).equals(Optional.of(item))) {
            return findNow(call, item.item(), call.deadline()).equals(Optional.of(item));
        }
        // Only this transaction has it yet, so its mirror is whole when it is empty.
        Mirror mirror = mirrorOf(item);
        String id = context.newId();
        Futures.await(
                mirror.position(id).thenCompose(start -> mirror.follow(id, start, List.of(), List.of(), List.of())));
        return true;
    }

    /** Gives what has the item followed soon, from any thread. It takes the holds that have ended, as {@link Mirror#follow} does. */
    Consumer<List<String>> laterFollower(Call call, Generation item) {
        Followers.Key key = keyOf(call, item.item());
        return ended -> {
            Followers.Known known = followers.known(key);
            if (known != null) {
                followers.followLater(key, known.pinned(), ended);
            }
        };
    }

    /** The call has created or deleted this generation. Others hear of that after its commit. */
    void replaced(Call call, Generation item, boolean created) {
        Database pinned = call.pinned();
        Followers.Key key = keyOf(call, item.item());
        Runnable undo =
                call.uncommitted().replace(item.item(), Optional.of(item).filter(it -> created));
        call.follow(fate -> {
            undo.run();
            followers.forget(key);
            boolean gone = fate == (created ? Fate.ROLLED_BACK : Fate.COMMITTED);
            CompletableFuture<?> cleared = gone ? mirrorOf(item).delete() : completedFuture(true);
            if (fate != Fate.ROLLED_BACK) {
                followers.followNow(key, pinned, context.deadline());
            }
            return cleared;
        });
    }

    void forget(Call call, Generation item) {
        followers.forget(keyOf(call, item.item()));
    }

    private boolean isDoubtful(Call call, Generation item, Answer answer) {
        return answer.verdict() == Answer.Verdict.STALE
                || (!answer.isGranted() && !call.uncommitted().has(item.item()) && trusted(call, item.item()) == null);
    }

    private Followers.@Nullable Known trusted(Call call, String name) {
        Followers.Known known = followers.known(keyOf(call, name));
        return known != null
                        && known.asOf()
                                > Math.max(
                                        context.store().steadySince(),
                                        context.clock().now() - TRUST)
                ? known
                : null;
    }

    /** Only a data source that has been seen to switch schemas costs a connection here. */
    private Followers.Key keyOf(Call call, String name) {
        return new Followers.Key(followers.switches(call.target()) ? call.pinned() : call.target(), name);
    }
}
