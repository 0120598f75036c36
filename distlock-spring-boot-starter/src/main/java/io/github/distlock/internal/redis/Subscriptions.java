package io.github.distlock.internal.redis;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.redisson.RedisServer;
import io.github.distlock.internal.redisson.Topology;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** All the channels of a server share one connection, and a channel is dropped soon after its last listener. */
final class Subscriptions {

    private final Topology topology;
    private final Scheduler scheduler;
    private final Map<RedisServer, Subscriber> subscribers = new ConcurrentHashMap<>();
    private volatile boolean closed;

    Subscriptions(Topology topology, Scheduler scheduler) {
        this.topology = topology;
        this.scheduler = scheduler;
    }

    Subscription of(String key, String channel, Runnable listener) {
        return new OnSlot(Slots.of(key), channel, listener);
    }

    Optional<CompletableFuture<Void>> secondMessage(String key, String channel) {
        return Optional.ofNullable(topology.master(Slots.of(key)))
                .map(subscribers::get)
                .flatMap(subscriber -> subscriber.secondMessage(channel));
    }

    void close() {
        closed = true;
        subscribers.values().forEach(Subscriber::close);
    }

    private Subscriber subscriber(RedisServer server) {
        subscribers.values().removeIf(Subscriber::isClosed);
        Subscriber subscriber = subscribers.computeIfAbsent(server, absent -> new Subscriber(absent, scheduler));
        if (closed) {
            subscriber.close();
        }
        return subscriber;
    }

    private final class OnSlot implements Subscription {

        private final int slot;
        private final String channel;
        private final Runnable listener;
        private @Nullable Subscriber subscriber;

        OnSlot(int slot, String channel, Runnable listener) {
            this.slot = slot;
            this.channel = channel;
            this.listener = listener;
        }

        @Override
        public void refresh() {
            RedisServer server = topology.master(slot);
            if (server == null
                    || closed
                    || (subscriber != null && !subscriber.isClosed() && subscriber == subscribers.get(server))) {
                return;
            }
            cancel();
            subscriber = subscriber(server);
            subscriber.add(channel, topology.shardsChannels() && Slots.of(channel) == slot, listener);
        }

        @Override
        public void cancel() {
            if (subscriber != null) {
                subscriber.remove(channel, listener);
                subscriber = null;
            }
        }
    }
}
