package io.github.distlock.internal.ledger;

import io.github.distlock.testing.SqlServer;

class PostgresLedgerIT extends ServerLedgerContract {
    @Override
    SqlServer start() {
        return SqlServer.postgres("fsync=off");
    }
}
