package io.github.distlock.internal.jdbc;

import io.github.distlock.DistlockException;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Another transaction kept a row for longer than a statement could wait, or changed it. The database may have ended ours. */
public final class RowInUseException extends DistlockException {
    private static final long serialVersionUID = 1L;

    private final boolean changed;

    RowInUseException(String table, boolean changed, @Nullable SQLException cause) {
        super("Another transaction keeps the row in " + table, cause);
        this.changed = changed;
    }

    /** Whether the row has changed since our transaction's snapshot. */
    public boolean hasChanged() {
        return changed;
    }
}
