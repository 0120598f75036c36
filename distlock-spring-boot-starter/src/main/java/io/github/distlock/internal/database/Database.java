package io.github.distlock.internal.database;

import java.util.function.Consumer;

/** Where the transactions of one manager go. Equal ones give the same connections to one caller. */
public interface Database {
    /** Runs the work in a transaction of its own on the primary, whatever transactions the caller has. */
    void connect(Consumer<Link> work);

    /** As {@link #connect}, for a caller that has a connection already, and so must not wait for a full pool. */
    void connectBeside(Link held, Consumer<Link> work);

    /** The same with no connection at hand, for a database that is {@linkplain #pinnedTo pinned}. */
    default void connectSoon(Consumer<Link> work) {
        connect(work);
    }

    /** Whether all its connections surely see the same tables. */
    boolean isFixed();

    /** Whether a transaction's first statement chooses its target, so that distlock's must not come earlier. */
    default boolean routesLate() {
        return false;
    }

    /** Where it would route this thread now, as far as that shows with no connection. */
    default Database target() {
        return this;
    }

    /** One that leads to the link's tables from any thread. */
    default Database pinnedTo(Link link) {
        return this;
    }
}
