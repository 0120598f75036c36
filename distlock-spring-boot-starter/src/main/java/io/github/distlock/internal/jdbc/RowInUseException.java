package io.github.distlock.internal.jdbc;

import io.github.distlock.DistlockException;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Another transaction kept a row for longer than a statement could wait. The database may have ended ours. */
public final class RowInUseException extends DistlockException {
    private static final long serialVersionUID = 1L;

    RowInUseException(String table, @Nullable SQLException cause) {
        super("Another transaction keeps the row in " + table, cause);
    }
}
