package io.github.distlock.internal.jdbc;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.database.Link;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.ThrowingSupplier;

/**
 * Statements on one table and one connection, which end by one deadline. Their text may use {table}, {now}, and {second} for that
 * time rounded up.
 */
public record Sql(Link link, Dialect dialect, String table, Scheduler scheduler, long deadline) {
    static final long NO_DEADLINE = Long.MAX_VALUE;

    private static final Pattern PLACEHOLDER = Pattern.compile("\\?|\\{(now|second)}");

    private record Bound(String text, List<@Nullable Object> args) {}

    /** The text once for each item, with commas between. */
    public static String repeat(String text, Collection<?> items) {
        return String.join(", ", Collections.nCopies(items.size(), text));
    }

    /** For statements that wait for no other transaction, and may take long. */
    public Sql withNoDeadline() {
        return new Sql(link, dialect, table, scheduler, NO_DEADLINE);
    }

    public RowInUseException rowInUse() {
        return new RowInUseException(table, false, null);
    }

    public int update(String text, @Nullable Object... args) {
        Bound bound = bind(text, Arrays.asList(args));
        return translating(() -> limited(true, on -> on.update(bound.text(), bound.args())));
    }

    public <T> List<T> query(String text, Link.Reader<T> reader, @Nullable Object... args) {
        Bound bound = bind(text, Arrays.asList(args));
        boolean locks = text.endsWith(" for update") || text.endsWith(" share mode");
        return translating(() -> limited(locks, on -> on.query(bound.text(), bound.args(), reader)));
    }

    public boolean exists(String condition, Object... args) {
        return !query("select id from {table} where " + condition, row -> true, args)
                .isEmpty();
    }

    /**
     * Inserts those rows that are missing, and gives their count. It waits for a transaction that has inserted one. A duplicate
     * does not fail, since that would abort PostgreSQL's transaction.
     *
     * @param columns the first is the id
     * @param values the expressions for one row, of which the last is a number
     */
    public int insertMissing(String columns, String values, List<List<Object>> rows) {
        return switch (dialect) {
            case POSTGRESQL -> insert("insert", columns, values, rows, " on conflict do nothing");
            case MYSQL -> insert("insert ignore", columns, values, rows, "");
            case H2, STANDARD ->
                rows.stream()
                        .mapToInt(row -> insertIfMissing(columns, values, row))
                        .sum();
        };
    }

    /** As {@link #insertMissing}, for PostgreSQL or MySQL, with its own clause for a row that is there. */
    public int upsert(String columns, String values, List<List<Object>> rows, String onConflict) {
        return insert("insert", columns, values, rows, onConflict);
    }

    /** As {@link #upsert}, for PostgreSQL. It reads these columns of each row that it has written. */
    public <T> List<T> upsert(
            String columns,
            String values,
            List<List<Object>> rows,
            String onConflict,
            String returning,
            Link.Reader<T> reader) {
        // Each row sets the limit of its wait and puts it back, which saves two round trips.
        boolean limited = deadline != NO_DEADLINE;
        String text = insertion("insert", columns, values, rows, limited) + onConflict + " returning " + returning
                + (limited ? ", " + RowWait.RESTORE : "");
        Bound bound = bind(text, rows.stream().flatMap(List::stream).toList());
        return translating(() -> {
            List<T> written = link.query(bound.text(), bound.args(), reader);
            if (limited && written.size() < rows.size()) {
                rowWait().restore();
            }
            return written;
        });
    }

    private int insert(String verb, String columns, String values, List<List<Object>> rows, String onConflict) {
        return dialect == Dialect.POSTGRESQL && deadline != NO_DEADLINE
                ? upsert(columns, values, rows, onConflict, "1", row -> true).size()
                : update(
                        insertion(verb, columns, values, rows, false) + onConflict,
                        rows.stream().flatMap(List::stream).toArray());
    }

    private String insertion(String verb, String columns, String values, List<?> rows, boolean setsLimit) {
        return IntStream.range(0, rows.size())
                .mapToObj(row -> setsLimit ? values + " + " + rowWait().setWithin(row == 0) : values)
                .collect(Collectors.joining("), (", verb + " into {table} (" + columns + ") values (", ")"));
    }

    private int insertIfMissing(String columns, String values, List<Object> row) {
        if (exists("id = ?", row.get(0))) {
            return 0;
        }
        Bound bound = bind("insert into {table} (" + columns + ") values (" + values + ")", row);
        return translating(() -> {
            try {
                return limited(true, on -> on.update(bound.text(), bound.args()));
            } catch (SQLException e) {
                if (dialect.meansDuplicateKey(e)) {
                    return 0;
                }
                throw e;
            }
        });
    }

    private Bound bind(String template, List<? extends @Nullable Object> given) {
        String text = template.replace("{table}", link.qualify(table));
        String now = dialect.now();
        if (now != null) {
            return new Bound(
                    text.replace("{second}", "ceil({now} / 1000.0) * 1000").replace("{now}", now),
                    new ArrayList<>(given));
        }
        long millis = System.currentTimeMillis();
        Iterator<? extends @Nullable Object> next = given.iterator();
        List<@Nullable Object> args = new ArrayList<>();
        String bound = PLACEHOLDER.matcher(text).replaceAll(found -> {
            boolean isGiven = found.group().equals("?");
            if (isGiven) {
                args.add(next.next());
            } else {
                args.add(found.group().equals("{now}") ? millis : (millis + 999) / 1000 * 1000);
            }
            return isGiven ? "?" : "cast(? as numeric(19))";
        });
        return new Bound(bound, args);
    }

    private RowWait rowWait() {
        return new RowWait(link, dialect, scheduler, deadline);
    }

    private <T> T limited(boolean locks, RowWait.Statement<T> statement) throws SQLException {
        return deadline == NO_DEADLINE ? statement.run(link) : rowWait().run(locks, statement);
    }

    private <T> T translating(ThrowingSupplier<T> statement) {
        return statement.get((message, failure) -> {
            if (!(failure instanceof SQLException e)) {
                return Futures.rethrow(failure);
            }
            if (dialect.meansMissingTable(e)) {
                return Schema.refusal("The table " + table + " is missing", dialect, e);
            }
            if (dialect.meansReadOnly(e)) {
                return Schema.refusal(
                        "distlock cannot write " + table
                                + " on a read-only database. Use the primary, or set fenced = false or store = \"redis\"",
                        dialect,
                        e);
            }
            return deadline != NO_DEADLINE && dialect.meansRowInUse(e)
                    ? new RowInUseException(table, dialect.meansChanged(e), e)
                    : link.failure(e);
        });
    }
}
