package io.github.distlock.internal.ledger;

import io.github.distlock.testing.SqlServer;

class MariaDbLedgerIT extends ServerLedgerContract {
    @Override
    SqlServer start() {
        return SqlServer.mariadb();
    }
}
