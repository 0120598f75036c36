package io.github.distlock.internal.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.database.Link;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.StringUtils;
import org.springframework.util.function.ThrowingSupplier;

/**
 * Creates one table from the scripts in the jar.
 *
 * @param name without the prefix
 */
record Schema(String prefix, String name) {
    static SetupException refusal(String problem, Dialect dialect, Throwable cause) {
        return new SetupException(
                problem,
                "Run " + dialect.script()
                        + " from distlock's jar, and let the application's user read and write those tables."
                        + " Or set distlock.jdbc.enabled=false, so that Redis alone decides",
                cause);
    }

    /** It leaves the transaction as it was, and takes no snapshot on MySQL. */
    boolean exists(Link link) {
        try {
            // An error leaves MySQL's transaction as it was, and its driver allows a read-only one no savepoint.
            if (Dialect.of(link) == Dialect.MYSQL) {
                probe(link);
            } else {
                link.undoable(() -> probe(link), () -> {});
            }
            return true;
        } catch (Missing e) {
            return false;
        }
    }

    /** On a connection of distlock's own, since MySQL and H2 commit an open transaction before they create anything. */
    void create(Link own) {
        Dialect dialect = Dialect.of(own);
        List<String> statements = statements(own, dialect);
        try {
            for (String statement : statements) {
                own.update(statement, List.of());
            }
            own.restart(true);
        } catch (SQLException first) {
            own.restart(false);
            try {
                // Another instance or thread may have been faster. Or it is ShardingSphere, which needs auto-commit.
                if (!exists(own)) {
                    own.commitEach(statements);
                }
            } catch (SQLException e) {
                if (!exists(own)) {
                    throw refusal(
                            "distlock could not create the table " + prefix + name + ": " + e.getMessage(), dialect, e);
                }
            }
        }
    }

    private void probe(Link link) {
        try {
            link.query("select id from " + link.qualify(prefix + name) + " where 1 = 0", List.of(), row -> true);
        } catch (SQLException | RuntimeException e) {
            // ShardingSphere's is no SQLException.
            throw new Missing();
        }
    }

    /**
     * Where an index has a statement of its own, they lose their "if not exists". Druid's wall filter refuses it there, and the index
     * would wait for each transaction on a table that exists. An index goes into its table's schema, and its name may not say so.
     */
    private List<String> statements(Link link, Dialect dialect) {
        ThrowingSupplier<String> script =
                () -> new ClassPathResource(dialect.script(), Schema.class.getClassLoader()).getContentAsString(UTF_8);
        Pattern names = Pattern.compile("(index )?distlock_" + name);
        return Stream.of(script.get()
                        .replaceAll(dialect == Dialect.MYSQL ? "--.*" : "--.*|if not exists ", "")
                        .split(";"))
                .map(statement -> names.matcher(statement.strip()))
                .filter(Matcher::find)
                .map(statement -> statement.replaceAll(found -> found.group(1) == null
                        ? Matcher.quoteReplacement(link.qualify(prefix + name))
                        : "index " + StringUtils.unqualify(prefix) + name))
                .toList();
    }

    private static final class Missing extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }
}
