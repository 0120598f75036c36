package io.github.distlock.internal.redis;

import io.github.distlock.internal.Scheduler;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.redisson.client.RedisClient;

/**
 * Wakes listeners when a channel has a message. It is only a hint, and messages can be missed: a listener must also
 * poll. All channels of a server share one connection, and a channel is dropped soon after its last listener.
 */
public final class Subscriptions {

    private final Topology topology;
    private final Scheduler scheduler;
    private final Map<RedisClient, Subscriber> subscribers = new ConcurrentHashMap<>();
    private volatile boolean closed;

    Subscriptions(Topology topology, Scheduler scheduler) {
        this.topology = topology;
        this.scheduler = scheduler;
    }

    /** A subscription on the server that has the key. It starts with its first {@link Subscription#refresh}. */
    public Subscription of(String key, String channel, Runnable listener) {
        return new Subscription(Slots.of(key), channel, listener);
    }

    /** Empty unless the channel is subscribed. Completes with the second message from now, if it still is by then. */
    public Optional<CompletableFuture<Void>> secondMessage(String key, String channel) {
        return Optional.ofNullable(topology.master(Slots.of(key)))
                .map(subscribers::get)
                .flatMap(subscriber -> subscriber.secondMessage(channel));
    }

    void close() {
        closed = true;
        subscribers.values().forEach(Subscriber::close);
    }

    private Subscriber subscriber(RedisClient server) {
        subscribers.values().removeIf(Subscriber::isClosed);
        Subscriber subscriber = subscribers.computeIfAbsent(server, absent -> new Subscriber(absent, scheduler));
        if (closed) {
            subscriber.close();
        }
        return subscriber;
    }

    /** One listener's place on a channel. Its methods are not to be called concurrently. */
    public final class Subscription {

        private final int slot;
        private final String channel;
        private final Runnable listener;
        private @Nullable Subscriber subscriber;

        private Subscription(int slot, String channel, Runnable listener) {
            this.slot = slot;
            this.channel = channel;
            this.listener = listener;
        }

        /**
         * Subscribes, unless it already has on the key's present server. The listener runs once when the subscription
         * is live, perhaps on this thread, since a message may have gone by before that.
         */
        public void refresh() {
            RedisClient server = topology.master(slot);
            if (server == null
                    || closed
                    || (subscriber != null && !subscriber.isClosed() && subscriber == subscribers.get(server))) {
                return;
            }
            cancel();
            subscriber = subscriber(server);
            subscriber.add(channel, topology.shardsChannels() && Slots.of(channel) == slot, listener);
        }

        public void cancel() {
            if (subscriber != null) {
                subscriber.remove(channel, listener);
                subscriber = null;
            }
        }
    }
}
