package io.github.distlock.simulation;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Timer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A link that fails as a connection to Redis can, and keeps the same promises: requests arrive in their order, only a
 * repeatable one is sent again, and a call that may have run never ends in {@link StoreUnavailableException}.
 */
final class FaultyLink implements Link {

    private final World world;
    private final Consumer<Runnable> runLate;
    private final VirtualTime.Jvm client;
    private final String name;
    private long lastRequest;
    private long lastReply;
    private long cutUntil;
    private boolean closed;

    /** @param runLate has the server run a copy of a request that arrives after later ones */
    FaultyLink(World world, Consumer<Runnable> runLate, VirtualTime.Jvm client, String name) {
        this.world = world;
        this.runLate = runLate;
        this.client = client;
        this.name = name;
    }

    void cut(long time) {
        cutUntil = client.now() + time;
    }

    /** Nothing more is sent or heard. */
    void close() {
        closed = true;
    }

    @Override
    public <T> CompletableFuture<T> call(Supplier<T> operation, boolean repeatable, long deadline) {
        Call<T> call = new Call<>(operation, repeatable);
        if (deadline != Long.MAX_VALUE) {
            Future<?> timeout = client.at(Timer.REQUEST_TIMEOUT, deadline, call::giveUp);
            call.result.thenRun(() -> timeout.cancel(false));
        }
        call.send();
        return call.result;
    }

    @Override
    public void announce(Runnable listener) {
        if (!closed && client.now() >= cutUntil && !world.strikes(World.Fault.LOST_REPLY, 10, name)) {
            client.later(delay(), listener);
        }
    }

    private long delay() {
        return world.strikes(World.Fault.SLOW_MESSAGE, 20, name)
                ? world.upTo(world.oneIn(4) ? 400 : 90)
                : world.upTo(1);
    }

    private final class Call<T> {
        final CompletableFuture<T> result = new CompletableFuture<>();
        final Supplier<T> operation;
        final boolean repeatable;
        boolean sent;

        Call(Supplier<T> operation, boolean repeatable) {
            this.operation = operation;
            this.repeatable = repeatable;
        }

        void send() {
            if (closed || result.isDone()) {
                giveUp();
            } else if (client.now() < cutUntil) {
                client.later(World.millis(20), this::send);
            } else {
                sent = true;
                lastRequest = Math.max(lastRequest, client.now() + delay());
                world.time.at(
                        lastRequest, world.strikes(World.Fault.LOST_REQUEST, 15, name) ? this::broken : this::arrive);
            }
        }

        void arrive() {
            if (repeatable && world.strikes(World.Fault.REPEATED_REQUEST, 10, name)) {
                runCopy();
            }
            T answer = operation.get();
            if (repeatable && world.strikes(World.Fault.LATE_COPY, 20, name)) {
                world.time.at(client.now() + world.upTo(300), () -> runLate.accept(this::runCopy));
            }
            if (world.strikes(World.Fault.LOST_REPLY, 15, name)) {
                broken();
                return;
            }
            lastReply = Math.max(lastReply, client.now() + delay());
            client.later(lastReply - client.now(), () -> {
                if (!closed) {
                    result.complete(answer);
                }
                giveUp();
            });
        }

        /** Its answer goes nowhere. */
        void runCopy() {
            var unused = operation.get();
        }

        void broken() {
            client.later(world.upTo(60), repeatable ? this::send : this::giveUp);
        }

        void giveUp() {
            if (!result.isDone()) {
                result.completeExceptionally(
                        sent
                                ? new OutcomeUnknownException("no answer", null)
                                : new StoreUnavailableException("no connection", null));
            }
        }
    }
}
