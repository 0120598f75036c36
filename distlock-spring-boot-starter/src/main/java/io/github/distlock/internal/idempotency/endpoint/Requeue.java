package io.github.distlock.internal.idempotency.endpoint;

import io.github.distlock.internal.Types;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;

/**
 * What Spring AMQP does with a message whose call is refused. Left alone it requeues, so one that a completed record refuses would circle
 * until that record had expired, and then run again.
 */
public enum Requeue {
    /** For a refusal that may pass. */
    ALLOWED,
    NEVER,
    /** Also in manual mode, for a listener that has not run and so has not settled its message. */
    NEVER_EVEN_IF_MANUAL;

    private static final boolean AMQP = Types.isPresent("org.springframework.amqp.AmqpRejectAndDontRequeueException");
    private static final Pattern ONE_MESSAGE =
            Pattern.compile("org\\.springframework\\.amqp\\..*\\.(Messaging)?MessageListenerAdapter#onMessage");

    /** The cause that has the container do so. Outside a Rabbit listener it is the given one. */
    public @Nullable Throwable cause(@Nullable Throwable given) {
        return this != ALLOWED && AMQP && isForOneMessage()
                ? Amqp.rejection(this == NEVER_EVEN_IF_MANUAL, given)
                : given;
    }

    /** Whether the caller is a Rabbit listener of any kind. */
    public static boolean isPossible() {
        return AMQP && callers().stream().anyMatch(method -> method.startsWith("org.springframework.amqp."));
    }

    /** The other messages of a batch would be lost. */
    private static boolean isForOneMessage() {
        List<String> methods = callers();
        return methods.stream().anyMatch(ONE_MESSAGE.asMatchPredicate())
                && methods.stream().noneMatch(method -> method.endsWith("#deBatch"));
    }

    private static List<String> callers() {
        return StackWalker.getInstance()
                .walk(frames -> frames.map(frame -> frame.getClassName() + "#" + frame.getMethodName())
                        .toList());
    }

    /** It is loaded only with Spring AMQP. */
    private static final class Amqp {
        static Throwable rejection(boolean manual, @Nullable Throwable cause) {
            return new AmqpRejectAndDontRequeueException("A redelivery would be refused too", manual, cause);
        }
    }
}
