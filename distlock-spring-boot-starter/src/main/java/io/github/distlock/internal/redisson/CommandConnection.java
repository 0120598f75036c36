package io.github.distlock.internal.redisson;

import io.netty.channel.ChannelException;
import io.netty.channel.ChannelOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.redisson.client.RedisConnection;
import org.redisson.client.protocol.CommandData;
import org.redisson.client.protocol.CommandsData;

/** A connection that sends what it is given once, and has no time-outs of its own. */
public final class CommandConnection {

    private final RedisConnection connection;

    CommandConnection(RedisConnection connection) {
        this.connection = connection;
    }

    /** Sends the commands in one write. Completes when each has its reply or error, and fails if the connection does. */
    public CompletableFuture<Void> send(List<Command> commands) {
        List<CommandData<?, ?>> wire = new ArrayList<>(commands.size());
        commands.forEach(command -> command.addTo(wire, connection));
        CompletableFuture<Void> replies = new CompletableFuture<>();
        CompletableFuture<Void> answered = new CompletableFuture<>();
        // Redisson fails the whole pipeline for one command's error, so it is the commands that tell what happened.
        replies.whenComplete((done, failure) -> {
            if (failure != null && !commands.stream().allMatch(Command::isAnswered)) {
                answered.completeExceptionally(failure);
            } else {
                answered.complete(null);
            }
        });
        connection.send(new CommandsData(replies, wire, false, false)).addListener(write -> {
            if (!write.isSuccess()) {
                answered.completeExceptionally(write.cause());
            }
        });
        return answered;
    }

    /** What its own thread sends is written at once, and so would overtake what another thread has just sent. */
    public boolean isOnItsThread() {
        return connection.getChannel().eventLoop().inEventLoop();
    }

    /** Throws {@link java.util.concurrent.RejectedExecutionException} once the client has shut down. */
    public void runOnItsThread(Runnable task) {
        connection.getChannel().eventLoop().execute(task);
    }

    public void whenClosed(Runnable listener) {
        connection.getChannel().closeFuture().addListener(closed -> listener.run());
    }

    /** Closes it with a reset, so that the kernel drops what it has not sent yet. */
    public void reset() {
        try {
            connection.getChannel().config().setOption(ChannelOption.SO_LINGER, 0);
        } catch (ChannelException alreadyClosed) {
            // Then it has nothing left to send.
        }
        connection.closeAsync();
    }
}
