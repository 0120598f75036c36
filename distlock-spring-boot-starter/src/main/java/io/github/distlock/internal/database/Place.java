package io.github.distlock.internal.database;

import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The tables that a JDBC connection sees. Its data source does not tell, since one may route, and two may be alike. */
record Place(
        String server, @Nullable String catalog, @Nullable String schema) {
    static Place of(Connection connection) throws SQLException {
        String url = String.valueOf(connection.getMetaData().getURL());
        return new Place(url.split("[?;]", 2)[0], connection.getCatalog(), connection.getSchema());
    }

    /** What comes before a table's name where the connection's own schema is another. MySQL calls a schema a catalog. */
    String qualifier(Connection connection) throws SQLException {
        String quote = connection.getMetaData().getIdentifierQuoteString();
        return quote + String.valueOf(schema == null ? catalog : schema).replace(quote, quote + quote) + quote + ".";
    }
}
