package io.github.distlock.internal.redisson;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import org.redisson.client.RedisClient;

/** One server that Redisson knows, to which we open connections of our own. */
public record RedisServer(RedisClient client) {

    public CompletableFuture<CommandConnection> connect() {
        return completedFuture(client).thenCompose(RedisClient::connectAsync).thenApply(CommandConnection::new);
    }

    public CompletableFuture<PubSubConnection> connectPubSub() {
        return completedFuture(client)
                .thenCompose(RedisClient::connectPubSubAsync)
                .thenApply(PubSubConnection::new);
    }

    /** Only for one that {@link Topology#visit} gave. */
    public void close() {
        client.shutdownAsync();
    }

    /** Whether Redisson has dropped it, as it does when the server loses its role. */
    public boolean isGone() {
        return client.isShutdown();
    }

    @Override
    public String toString() {
        return String.valueOf(client.getAddr());
    }
}
