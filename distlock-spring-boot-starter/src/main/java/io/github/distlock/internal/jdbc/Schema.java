package io.github.distlock.internal.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.SetupException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.init.ScriptException;
import org.springframework.jdbc.datasource.init.ScriptUtils;
import org.springframework.util.StringUtils;

/** Creates the tables from the scripts in the jar, if the one that is wanted is missing. */
record Schema(String prefix, String wanted) {
    /** On a connection of its own, since MySQL and H2 commit an open transaction before they create anything. */
    void createIfMissing(DataSource source) {
        try {
            JdbcConnections.apart(source, this::createIfMissing);
        } catch (ScriptException first) {
            // PostgreSQL fails one of two instances that create a table at the same moment.
            try {
                JdbcConnections.apart(source, this::createIfMissing);
            } catch (ScriptException e) {
                throw new SetupException(
                        "distlock could not create its tables: "
                                + e.getMostSpecificCause().getMessage(),
                        "Run the script under META-INF/distlock/jdbc in distlock's jar as a user who may, or change distlock.jdbc.table-prefix",
                        e);
            }
        }
    }

    private void createIfMissing(Connection connection) {
        try {
            // Even "create index if not exists" would wait for every open transaction on its table.
            if (!hasTable(connection)) {
                ScriptUtils.executeSqlScript(
                        connection,
                        new ByteArrayResource(script(Dialect.of(connection)).getBytes(UTF_8)));
            }
        } catch (SQLException e) {
            throw Sql.failure(e);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private boolean hasTable(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("select id from " + wanted + " where 1 = 0");
            return true;
        } catch (SQLException missing) {
            if (!connection.getAutoCommit()) {
                connection.rollback();
            }
            return false;
        }
    }

    /** An index goes into its table's schema, and its own name may not say so. */
    private String script(Dialect dialect) throws IOException {
        return Pattern.compile("(index if not exists )?distlock_")
                .matcher(new ClassPathResource(dialect.script(), Schema.class.getClassLoader())
                        .getContentAsString(UTF_8))
                .replaceAll(name -> name.group(1) == null ? prefix : name.group(1) + StringUtils.unqualify(prefix));
    }
}
