package io.github.distlock.internal.ledger;

import io.github.distlock.testing.SqlServer;

class StandardSqlLedgerIT extends LedgerContract {
    @Override
    SqlServer start() {
        return SqlServer.hsqldb("mvcc");
    }
}
