package io.github.distlock.internal.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.redisson.Command;
import java.util.List;
import java.util.function.Consumer;

/**
 * Tells one dead connection from a busy server. A server that runs a slow script answers nobody, and one that answers on
 * another connection has lost this one. Its connection's monitor guards it.
 */
final class SilenceWatch {
    /** After this much silence, a pipeline is sent again if its connection is found dead and every call can be repeated. */
    static final long SILENCE = SECONDS.toNanos(1);

    /** How long an answer may trail the PING that shows its server to be idle. */
    private static final long TRAIL = MILLISECONDS.toNanos(100);

    private final Master master;
    private final Scheduler scheduler;
    private long nextPing;

    SilenceWatch(Master master, Scheduler scheduler) {
        this.master = master;
        this.scheduler = scheduler;
    }

    /** Gives the next step for the pipelines in flight, to be run outside the monitor. It may give up the connection. */
    Runnable look(InFlightPipelines inFlight, long now, Consumer<Pipeline> giveUp) {
        Pipeline pipeline = inFlight.oldest();
        if (pipeline == null || inFlight.silence(now) <= SILENCE) {
            return () -> {};
        }
        Runnable abandon = () -> giveUp.accept(pipeline);
        List<Call> live =
                inFlight.calls().stream().filter(call -> !call.isOverdue(now)).toList();
        if (!live.stream().allMatch(call -> call.payload().repeatable())) {
            return () -> {};
        }
        if (live.isEmpty() || !master.serves(live.get(0).payload().slot())) {
            return abandon;
        }
        if (now < nextPing) {
            return () -> {};
        }
        nextPing = now + SILENCE;
        return () -> Survey.of(List.of(master.server()), () -> List.of(new Command("PING")), 1, scheduler)
                .thenAccept(answers -> answers.forEach(
                        answer -> scheduler.after(Timer.REQUEST_TIMEOUT, TRAIL + pipeline.waitTime(), abandon)));
    }
}
