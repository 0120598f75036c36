package io.github.distlock.internal.jpa;

import java.sql.Connection;
import java.util.function.Consumer;

/** A persistence context that is bound to the thread, as with open-in-view, seen from JDBC. */
public interface BoundSession {
    /** Whether it has entities, or a connection whose snapshot the next transaction would go on with. */
    boolean hasRead();

    boolean isInTransaction();

    /** Runs the work on the session's connection. */
    void lendConnection(Consumer<Connection> work);
}
