package io.github.distlock.internal.ledger;

import io.github.distlock.testing.SqlServer;

class H2LedgerIT extends LedgerContract {
    @Override
    SqlServer start() {
        return SqlServer.h2();
    }
}
