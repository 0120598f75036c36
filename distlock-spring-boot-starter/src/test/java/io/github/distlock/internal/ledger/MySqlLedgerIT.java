package io.github.distlock.internal.ledger;

import io.github.distlock.testing.SqlServer;

class MySqlLedgerIT extends LedgerContract {
    @Override
    SqlServer start() {
        return SqlServer.mysql();
    }
}
