package com.example;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.h2.api.Trigger;

/** Each change of an order waits for one row, so that {@link Consumer} can hold a listener up. */
public final class Gate implements Trigger {
    @Override
    public void fire(Connection connection, Object[] before, Object[] after) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("select * from gate for update");
        }
    }
}
