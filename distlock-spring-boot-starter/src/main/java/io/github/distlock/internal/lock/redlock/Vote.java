package io.github.distlock.internal.lock.redlock;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Counts the servers' answers, and ends as soon as the rest could not change the outcome. */
final class Vote {
    /** How long the last servers get, once a majority has answered and disagrees. */
    private static final long GRACE = MILLISECONDS.toNanos(20);

    /** How a vote went. */
    enum Result {
        YES,
        /** So many said no that no majority can say yes. */
        NO,
        /** A majority answered, but did not agree. */
        SPLIT
    }

    private final CompletableFuture<Result> outcome = new CompletableFuture<>();
    private final int servers;
    private final int majority;
    private final @Nullable Scheduler grace;
    private final Set<String> reasons = new LinkedHashSet<>();
    private int yes;
    private int no;
    private int failed;

    private Vote(int servers, @Nullable Scheduler grace) {
        this.servers = servers;
        this.majority = servers / 2 + 1;
        this.grace = grace;
    }

    /** Fails unless a majority answers. A split vote waits for every server's answer or deadline. */
    static CompletableFuture<Result> patient(List<CompletableFuture<Boolean>> answers) {
        return new Vote(answers.size(), null).count(answers);
    }

    /** As {@link #patient}, but a split vote does not wait for a frozen server. */
    static CompletableFuture<Result> brisk(List<CompletableFuture<Boolean>> answers, Scheduler scheduler) {
        return new Vote(answers.size(), scheduler).count(answers);
    }

    /** The answers that have come so far. */
    static <T> Stream<T> results(List<CompletableFuture<T>> answers) {
        return answers.stream()
                .filter(answer -> answer.isDone() && !answer.isCompletedExceptionally())
                .map(CompletableFuture::join);
    }

    private CompletableFuture<Result> count(List<CompletableFuture<Boolean>> answers) {
        answers.forEach(answer ->
                answer.whenComplete((agrees, failure) -> record(agrees, failure).run()));
        return outcome;
    }

    private synchronized Runnable record(@Nullable Boolean agrees, @Nullable Throwable failure) {
        if (agrees == null) {
            failed++;
            reasons.add(String.valueOf(Futures.cause(requireNonNull(failure)).getMessage()));
        } else if (agrees) {
            yes++;
        } else {
            no++;
        }
        if (yes >= majority || no > servers - majority) {
            Result decided = yes >= majority ? Result.YES : Result.NO;
            return () -> outcome.complete(decided);
        }
        if (failure != null && failed > servers - majority) {
            String message = "Fewer than " + majority + " of " + servers + " RedLock servers answered: "
                    + String.join("; ", reasons);
            return () -> outcome.completeExceptionally(new StoreUnavailableException(message, Futures.cause(failure)));
        }
        if (yes + no + failed == servers) {
            return () -> outcome.complete(Result.SPLIT);
        }
        if (grace != null && agrees != null && yes + no == majority) {
            grace.after(Timer.REQUEST_TIMEOUT, GRACE, () -> outcome.complete(Result.SPLIT));
        }
        return () -> {};
    }
}
