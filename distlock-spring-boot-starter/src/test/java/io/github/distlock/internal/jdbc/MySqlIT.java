package io.github.distlock.internal.jdbc;

import io.github.distlock.testing.SqlServer;

class MySqlIT extends DatabaseContract {
    @Override
    SqlServer start() {
        return SqlServer.mysql();
    }
}
