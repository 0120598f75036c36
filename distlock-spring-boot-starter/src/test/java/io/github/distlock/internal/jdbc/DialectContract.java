package io.github.distlock.internal.jdbc;

import org.junit.jupiter.api.Nested;

/** Only the cases that depend on the database. H2 and MySQL run these. */
abstract class DialectContract extends OnDatabase {
    @Nested
    class Fences extends FenceDialectContract {
        Fences() {
            super(store, server, false);
        }
    }

    @Nested
    class DefaultRecords extends DefaultRecordContract {
        DefaultRecords() {
            super(store, server, false);
        }
    }

    @Nested
    class Records extends RecordDialectContract {
        Records() {
            super(store, server, false);
        }
    }
}
