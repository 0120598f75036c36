package io.github.distlock.internal.transaction;

import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.Link;
import java.util.function.Consumer;

/** What one transaction does on one SQL database, whichever kind of manager it has. */
public interface SqlTransaction {
    Transaction transaction();

    /** With R2DBC it may block. */
    Database database();

    /** Only after the transaction has begun. With R2DBC, only inside a step. */
    Link link();

    /** Runs the step now, or else just before the next statement. If it fails then, so do that statement and the commit. */
    default void beforeNextStatement(Runnable step) {
        step.run();
    }

    /** Has JPA write what is pending. */
    default void flush() {}

    /** For a hook that hears of the end: runs the work in a new transaction on the same tables. */
    default void connectAfterEnd(Consumer<Link> work) {
        database().connectBeside(link(), work);
    }

    /** Frees the rows of a reactive transaction whose end may never come. What it does from now on fails for this reason. */
    default void abandon(RuntimeException reason) {}

    /** Makes the commit fail, as a {@code @Transactional} method does that joins the transaction and throws. */
    void setRollbackOnly();
}
