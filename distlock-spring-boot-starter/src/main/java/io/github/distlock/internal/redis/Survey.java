package io.github.distlock.internal.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.redisson.Command;
import io.github.distlock.internal.redisson.RedisServer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/** Asks several servers the same questions at once, each on a new connection, and does not wait long for the last. */
final class Survey {
    private static final long TIME = SECONDS.toNanos(2);
    private static final long STRAGGLERS = MILLISECONDS.toNanos(200);

    private Survey() {}

    /**
     * Gives the commands of each server that answered them all with no error. If answers are needed and there are only
     * errors, it fails with one of them.
     *
     * @param enough after how many answers the rest get only a moment more
     */
    static CompletableFuture<List<List<Command>>> of(
            List<RedisServer> servers, Supplier<List<Command>> questions, int enough, Scheduler scheduler) {
        CompletableFuture<Void> end = new CompletableFuture<>();
        List<List<Command>> answers = new CopyOnWriteArrayList<>();
        List<Throwable> errors = new CopyOnWriteArrayList<>();
        List<CompletableFuture<Void>> asked = servers.stream()
                .map(server -> server.connect().thenCompose(connection -> {
                    end.thenRun(connection::reset);
                    List<Command> commands = questions.get();
                    return connection.send(commands).thenRun(() -> {
                        Optional<Throwable> error = commands.stream()
                                .map(Command::error)
                                .filter(Objects::nonNull)
                                .findFirst();
                        error.ifPresent(errors::add);
                        if (error.isEmpty() && answers.add(commands) && answers.size() >= enough) {
                            scheduler.after(Timer.REQUEST_TIMEOUT, STRAGGLERS, () -> end.complete(null));
                        }
                    });
                }))
                .toList();
        Futures.all(asked).whenComplete((all, failure) -> end.complete(null));
        scheduler.after(Timer.REQUEST_TIMEOUT, enough == 0 ? STRAGGLERS : TIME, () -> end.complete(null));
        return end.thenCompose(ended -> enough > 0 && answers.isEmpty() && !errors.isEmpty()
                ? CompletableFuture.failedFuture(errors.get(0))
                : CompletableFuture.completedFuture(List.copyOf(answers)));
    }
}
