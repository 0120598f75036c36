package io.github.distlock.internal.ledger;

import io.github.distlock.testing.ServerDependent;
import io.github.distlock.testing.SqlServer;

@ServerDependent
class H2LedgerIT extends LedgerContract {
    @Override
    SqlServer start() {
        return SqlServer.h2();
    }
}
