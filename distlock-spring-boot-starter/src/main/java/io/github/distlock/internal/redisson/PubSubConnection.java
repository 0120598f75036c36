package io.github.distlock.internal.redisson;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.redisson.client.ChannelName;
import org.redisson.client.RedisPubSubConnection;
import org.redisson.client.RedisPubSubListener;
import org.redisson.client.codec.ByteArrayCodec;
import org.redisson.client.protocol.pubsub.PubSubType;

/** A connection for subscriptions. A channel may have only one request under way, since Redisson's decoder confuses two. */
public final class PubSubConnection {

    private final RedisPubSubConnection connection;
    private final Map<String, RedisPubSubListener<Object>> listeners = new ConcurrentHashMap<>();

    /** Hears of one channel, on an I/O thread. */
    public interface Listener {
        /** The server has confirmed the subscription, or its end. */
        void confirmed(boolean subscribed);

        void message();
    }

    PubSubConnection(RedisPubSubConnection connection) {
        this.connection = connection;
    }

    public void subscribe(String channel, boolean sharded, Listener listener) {
        ChannelName name = new ChannelName(channel);
        RedisPubSubListener<Object> adapted = new RedisPubSubListener<>() {
            @Override
            public void onStatus(PubSubType type, CharSequence ignored) {
                listener.confirmed(type == PubSubType.SUBSCRIBE || type == PubSubType.SSUBSCRIBE);
            }

            @Override
            public void onMessage(CharSequence ignored, Object message) {
                listener.message();
            }
        };
        listeners.put(channel, adapted);
        connection.addListener(name, adapted);
        if (sharded) {
            connection.ssubscribe(ByteArrayCodec.INSTANCE, name);
        } else {
            connection.subscribe(ByteArrayCodec.INSTANCE, name);
        }
    }

    public void unsubscribe(String channel, boolean sharded) {
        connection.unsubscribe(sharded ? PubSubType.SUNSUBSCRIBE : PubSubType.UNSUBSCRIBE, new ChannelName(channel));
    }

    /** Drops the listener of a channel whose end has been confirmed. */
    public void forget(String channel) {
        ChannelName name = new ChannelName(channel);
        connection.removeListener(name, listeners.remove(channel));
        connection.removeDisconnectListener(name);
    }

    public void whenClosed(Runnable listener) {
        connection.getChannel().closeFuture().addListener(closed -> listener.run());
    }

    public void close() {
        connection.closeAsync();
    }
}
