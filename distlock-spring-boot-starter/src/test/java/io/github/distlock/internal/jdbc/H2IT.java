package io.github.distlock.internal.jdbc;

import io.github.distlock.testing.SqlServer;

class H2IT extends DialectContract {
    @Override
    SqlServer start() {
        return SqlServer.h2();
    }
}
