package io.github.distlock.internal.jdbc;

import io.github.distlock.testing.SqlServer;

class MariaDbIT extends DatabaseContract {
    @Override
    SqlServer start() {
        return SqlServer.mariadb();
    }
}
