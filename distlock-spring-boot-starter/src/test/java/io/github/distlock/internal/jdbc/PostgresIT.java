package io.github.distlock.internal.jdbc;

import io.github.distlock.testing.SqlServer;

class PostgresIT extends DatabaseContract {
    @Override
    SqlServer start() {
        return SqlServer.postgres("fsync=off");
    }
}
