package io.github.distlock.internal.idempotency.result;

/** Who gets a method's results, where that is an HTTP client. */
public interface Audience {
    /** Whether it sees no more of a result than the mapper writes. */
    boolean seesOnlyJson();

    /** Has it see this JSON in place of the stand-in. False if that cannot be arranged. */
    boolean show(Object standIn, String json);
}
