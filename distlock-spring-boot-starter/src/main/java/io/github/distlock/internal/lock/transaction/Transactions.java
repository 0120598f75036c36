package io.github.distlock.internal.lock.transaction;

import io.github.distlock.internal.method.AnnotatedMethod;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What locks need to know of this thread's transactions, so that the rest runs without spring-tx. */
public interface Transactions {

    Transactions NONE = List::of;

    /** Those that a write on this thread may be part of, innermost first. Each manager can have one. */
    List<Transaction> open();

    /** The locks that the thread's transactions keep, suspended ones included. Null if it has no transaction. */
    default @Nullable KeptLocks keptLocks() {
        return null;
    }

    /**
     * Warns once if what the method reads under its new lock may be older than that lock.
     *
     * @param kept whether a transaction that was already open keeps the lock
     */
    default void warnOfStaleReads(String method, boolean kept) {}

    /** Reads again what the thread's persistence contexts have loaded, for a method that has been granted a lock. */
    default void refresh(String method) {}

    /** How a call that begins now, and has no {@code @Transactional} of its own, stands to the thread's transactions. */
    default Participation participation() {
        return Participation.ALONE;
    }

    /** The same for each call of an annotated method. */
    default Supplier<Participation> participation(AnnotatedMethod method) {
        return this::participation;
    }
}
