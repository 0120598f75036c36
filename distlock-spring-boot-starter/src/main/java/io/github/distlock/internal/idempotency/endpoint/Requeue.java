package io.github.distlock.internal.idempotency.endpoint;

import io.github.distlock.internal.Types;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;

/**
 * Spring AMQP requeues a failed message without end. One that a completed record refuses would circle until that record had expired, and
 * then run again.
 */
public final class Requeue {
    private static final boolean AMQP = Types.isPresent("org.springframework.amqp.AmqpRejectAndDontRequeueException");

    /** Not a listener of batches, whose other messages would be lost. */
    private static final Pattern ONE_MESSAGE =
            Pattern.compile("org\\.springframework\\.amqp\\..*\\.(Messaging)?MessageListenerAdapter#onMessage");

    private Requeue() {}

    /** The cause for such a refusal. Inside a Rabbit listener it has the container reject the message, and elsewhere it is the given one. */
    public static @Nullable Throwable never(@Nullable Throwable cause) {
        return AMQP && isInListener() ? Amqp.rejection(cause) : cause;
    }

    private static boolean isInListener() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> ONE_MESSAGE
                        .matcher(frame.getClassName() + "#" + frame.getMethodName())
                        .matches()));
    }

    /** It is loaded only with Spring AMQP. */
    private static final class Amqp {
        static Throwable rejection(@Nullable Throwable cause) {
            return new AmqpRejectAndDontRequeueException("A redelivery would be refused too", true, cause);
        }
    }
}
