package io.github.distlock.internal.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.redisson.PubSubConnection;
import io.github.distlock.internal.redisson.RedisServer;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * The channels of one pub/sub connection. It is used until it breaks and is then replaced, never repaired.
 *
 * <p>Invariant: a channel has at most one SUBSCRIBE or UNSUBSCRIBE under way.
 */
final class Subscriber {
    private static final long CONFIRMATION = SECONDS.toNanos(3);

    /** On a hot key the next listener comes at once. */
    private static final long LINGER = MILLISECONDS.toNanos(100);

    private enum State {
        OFF,
        SUBSCRIBING,
        ON,
        UNSUBSCRIBING
    }

    private final Scheduler scheduler;
    private final Map<String, Topic> topics = new HashMap<>();
    private @Nullable PubSubConnection connection;
    private volatile boolean closed;

    Subscriber(RedisServer server, Scheduler scheduler) {
        this.scheduler = scheduler;
        server.connectPubSub().whenComplete((opened, failure) -> {
            if (failure == null) {
                connected(opened);
            } else {
                close();
            }
        });
    }

    boolean isClosed() {
        return closed;
    }

    void add(String channel, boolean sharded, Runnable listener) {
        boolean live;
        synchronized (this) {
            Topic topic = topics.computeIfAbsent(channel, name -> new Topic(name, sharded));
            topic.listeners.add(listener);
            topic.reconcile();
            live = topic.state == State.ON;
        }
        if (live) {
            listener.run();
        }
    }

    synchronized void remove(String channel, Runnable listener) {
        Topic topic = topics.get(channel);
        if (topic != null && topic.listeners.remove(listener) && topic.listeners.isEmpty()) {
            boolean lingers = topic.wantedUntil != 0;
            topic.wantedUntil = scheduler.now() + LINGER;
            if (!lingers) {
                scheduler.after(Subscription.SUBSCRIPTION, LINGER, topic::lapse);
            }
        }
    }

    synchronized Optional<CompletableFuture<Void>> secondMessage(String channel) {
        return Optional.ofNullable(topics.get(channel))
                .filter(topic -> topic.state == State.ON)
                .map(topic -> topic.second);
    }

    synchronized void close() {
        closed = true;
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }

    private synchronized void connected(PubSubConnection opened) {
        connection = opened;
        opened.whenClosed(this::close);
        if (closed) {
            close();
        }
        List.copyOf(topics.values()).forEach(Topic::reconcile);
    }

    private final class Topic implements PubSubConnection.Listener {

        final String channel;

        final boolean sharded;
        final Set<Runnable> listeners = new LinkedHashSet<>();
        State state = State.OFF;
        CompletableFuture<Void> next = new CompletableFuture<>();
        CompletableFuture<Void> second = new CompletableFuture<>();
        /** 0 unless it lingers. */
        long wantedUntil;

        @Nullable
        Future<?> timeout;

        Topic(String channel, boolean sharded) {
            this.channel = channel;
            this.sharded = sharded;
        }

        /** Takes one step from the state it has towards the state that its listeners need. */
        void reconcile() {
            PubSubConnection open = connection;
            boolean wanted = !listeners.isEmpty() || wantedUntil != 0;
            if (state == State.OFF && !wanted) {
                topics.remove(channel, this);
            } else if (state == State.OFF && open != null) {
                await(State.SUBSCRIBING);
                open.subscribe(channel, sharded, this);
            } else if (state == State.ON && !wanted && open != null) {
                await(State.UNSUBSCRIBING);
                open.unsubscribe(channel, sharded);
            }
        }

        void lapse() {
            synchronized (Subscriber.this) {
                if (scheduler.now() < wantedUntil) {
                    scheduler.at(Subscription.SUBSCRIPTION, wantedUntil, this::lapse);
                } else {
                    wantedUntil = 0;
                    reconcile();
                }
            }
        }

        private void await(State confirming) {
            state = confirming;
            timeout = scheduler.after(Subscription.SUBSCRIPTION, CONFIRMATION, Subscriber.this::close);
        }

        @Override
        public void confirmed(boolean on) {
            synchronized (Subscriber.this) {
                if (state != (on ? State.SUBSCRIBING : State.UNSUBSCRIBING)) {
                    return;
                }
                requireNonNull(timeout).cancel(false);
                state = on ? State.ON : State.OFF;
                if (!on && connection != null) {
                    connection.forget(channel);
                }
                reconcile();
            }
            if (on) {
                wake();
            }
        }

        @Override
        public void message() {
            CompletableFuture<Void> heard;
            synchronized (Subscriber.this) {
                heard = next;
                next = second;
                second = new CompletableFuture<>();
            }
            heard.complete(null);
            wake();
        }

        private void wake() {
            List<Runnable> woken;
            synchronized (Subscriber.this) {
                woken = List.copyOf(listeners);
            }
            woken.forEach(Runnable::run);
        }
    }
}
