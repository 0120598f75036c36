package io.github.distlock.internal.jdbc;

import io.github.distlock.testing.SqlServer;

class MySqlIT extends DialectContract {
    @Override
    SqlServer start() {
        return SqlServer.mysql();
    }
}
