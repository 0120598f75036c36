package io.github.distlock.internal.lock.redlock;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.lock.redis.LockServer;
import io.github.distlock.internal.lock.redis.PollingOwner;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.store.StoreContext;
import io.github.distlock.internal.redis.Subscription;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An owner on all the servers at once. Each attempt is a round with an id of its own, so that the late clean-up of
 * one round cannot release the next. Whatever a round sends to a server follows that server's answer to its acquire.
 */
final class RedLockOwner extends PollingOwner {
    private final String name;
    private final LockRequest request;
    private final List<LockServer> servers;
    private volatile @Nullable Round won;
    private volatile String rival = "";

    RedLockOwner(String name, LockRequest request, List<LockServer> servers, StoreContext context) {
        super(context);
        this.name = name;
        this.request = request;
        this.servers = servers;
    }

    @Override
    protected CompletableFuture<Response> attempt(boolean waits, long deadline) {
        dropExpiredGrant();
        long askedAt = now();
        Round round = new Round(deadline);
        return Vote.brisk(
                        round.afterGrant(server -> completedFuture(true)),
                        context().scheduler())
                .thenCompose(outcome -> outcome == Vote.Result.YES
                        ? confirm(round, askedAt, deadline)
                        : completedFuture(round.refusal()))
                .whenComplete((attempt, failure) -> {
                    if (failure == null && attempt.grant() != null) {
                        won = round;
                    } else {
                        rival = round.strongestRival().map(Map.Entry::getKey).orElse("");
                        round.release(0);
                    }
                });
    }

    /** Any later majority shares a server with the one that has the token, and so gets a higher one. */
    private CompletableFuture<Response> confirm(Round round, long askedAt, long deadline) {
        long number = round.answered()
                .filter(LockServer.Answer::granted)
                .mapToLong(LockServer.Answer::value)
                .max()
                .orElseThrow();
        Grant grant = LockServer.grant(number, 0, validUntil(askedAt, request.firstLease()));
        return Vote.patient(round.afterGrant(server -> server.raiseCounter(name, round.owner, number, deadline)))
                .thenApply(outcome -> outcome == Vote.Result.YES ? Response.granted(grant) : round.refusal());
    }

    @Override
    protected List<Subscription> releases(Runnable listener) {
        return servers.stream().map(server -> server.releases(name, listener)).toList();
    }

    @Override
    protected void ended(boolean granted) {
        if (!granted) {
            dropExpiredGrant();
        }
    }

    @Override
    public String id() {
        return requireNonNull(won).owner;
    }

    @Override
    public String rival() {
        return rival;
    }

    @Override
    public CompletableFuture<OptionalLong> renew(long lease) {
        long askedAt = now();
        List<String> owner = List.of(id());
        return Vote.patient(servers.stream()
                        .map(server -> server.renew(List.of(name), owner, lease).thenApply(held -> held.get(0)))
                        .toList())
                .thenApply(outcome -> switch (outcome) {
                    case YES -> OptionalLong.of(validUntil(askedAt, lease));
                    case NO -> OptionalLong.empty();
                    case SPLIT ->
                        throw new StoreUnavailableException(
                                "No majority of the RedLock servers confirmed the lock", null);
                });
    }

    @Override
    public CompletableFuture<Release> release(long keep) {
        List<CompletableFuture<Release>> releases = requireNonNull(won).release(keep);
        List<CompletableFuture<Boolean>> held = releases.stream()
                .map(release -> release.thenApply(how -> how != Release.NOT_HELD))
                .toList();
        return Vote.brisk(held, context().scheduler()).handle((result, failure) -> {
            boolean awaited = Vote.results(releases).anyMatch(how -> how == Release.AWAITED);
            return result == Vote.Result.NO ? Release.NOT_HELD : awaited ? Release.AWAITED : Release.DONE;
        });
    }

    private void dropExpiredGrant() {
        Round expired = won;
        won = null;
        if (expired != null) {
            expired.release(0);
        }
    }

    /** Allows for server clocks that run 1% fast, and for the resolution of their expiry. */
    private static long validUntil(long askedAt, long lease) {
        return askedAt + lease - lease / 100 - MILLISECONDS.toNanos(2);
    }

    private final class Round {

        final String owner = context().ids().stamp(context().ids().newSerial());
        final List<CompletableFuture<LockServer.Answer>> answers;

        Round(long deadline) {
            answers = servers.stream()
                    .map(server -> server.acquire(name, owner, request, 0, false, deadline))
                    .toList();
        }

        Stream<LockServer.Answer> answered() {
            return Vote.results(answers);
        }

        /** The step's answer from each server that grants, and false from each that refuses. */
        List<CompletableFuture<Boolean>> afterGrant(Function<LockServer, CompletableFuture<Boolean>> step) {
            return IntStream.range(0, servers.size())
                    .mapToObj(i -> answers.get(i)
                            .thenCompose(
                                    answer -> answer.granted() ? step.apply(servers.get(i)) : completedFuture(false)))
                    .toList();
        }

        /** The owner that most of the refusals name, and their number. */
        Optional<Map.Entry<String, Long>> strongestRival() {
            return answered()
                    .filter(answer -> !answer.granted())
                    .collect(Collectors.groupingBy(LockServer.Answer::holder, Collectors.counting()))
                    .entrySet()
                    .stream()
                    .max(Map.Entry.comparingByValue());
        }

        /** Rivals that each got a part of the servers back off for times drawn from their ids, or they would split again. */
        Response refusal() {
            boolean tie = strongestRival().map(Map.Entry::getValue).orElse(0L) <= servers.size() / 2;
            long backOff = MILLISECONDS.toNanos(new SplittableRandom(owner.hashCode()).nextLong(2, 30));
            return tie || answered().anyMatch(LockServer.Answer::granted)
                    ? new Response(null, backOff, true, tie)
                    : Response.busy(
                            answered().mapToLong(LockServer.Answer::value).min().orElse(-1));
        }

        List<CompletableFuture<Release>> release(long keep) {
            return IntStream.range(0, servers.size())
                    .mapToObj(i -> answers.get(i)
                            .handle((answer, failure) -> release(servers.get(i), answer, failure, keep))
                            .thenCompose(Function.identity()))
                    .toList();
        }

        private CompletableFuture<Release> release(
                LockServer server, LockServer.@Nullable Answer answer, @Nullable Throwable failure, long keep) {
            boolean mayHold = failure == null
                    ? requireNonNull(answer).granted()
                    : !(Futures.cause(failure) instanceof StoreUnavailableException);
            CompletableFuture<Release> released =
                    mayHold ? server.release(name, owner, request, keep) : completedFuture(Release.NOT_HELD);
            if (LockServer.mayArriveLate(answer, failure)) {
                released.whenComplete((how, unconfirmed) -> server.releaseLateArrivals(name, owner, keep));
            }
            return released;
        }
    }
}
