package io.github.distlock.internal.idempotency.result;

/** Who gets a method's results, where that is an HTTP client. */
public interface Audience {
    /** Whether it sees no more of a result than the mapper writes. */
    boolean seesOnlyJson();

    /** Whether the method has answered it directly, so that its result is not the whole answer. */
    boolean hasBeenAnswered();

    /** Has it see this JSON in place of the stand-in. False if that cannot be arranged. */
    boolean show(Object standIn, String json);
}
