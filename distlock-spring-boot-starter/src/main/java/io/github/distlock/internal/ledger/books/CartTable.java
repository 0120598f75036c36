package io.github.distlock.internal.ledger.books;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.checkout.Order;
import io.github.distlock.internal.jdbc.Sql;
import io.github.distlock.internal.jdbc.Table;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The carts that the database has decided, each with the fields of its record. Whoever inserts a cart's row first has decided it. A sold
 * one stays until its last item is deleted.
 *
 * @param life how long a row stays that no item needs
 */
public record CartTable(Sql sql, Duration life) {
    private static final String READ = "select fields from {table} where id = ?";
    private static final String LIVE = " and expires_at > {now}";
    private static final long NEVER = Long.MAX_VALUE / 2;

    /** As this transaction's snapshot has it. */
    public Optional<Order> find(String orderId) {
        return read(orderId, LIVE);
    }

    /** The same whatever the snapshot is. It waits for a transaction that is deciding the cart. */
    public Optional<Order> findLatest(String orderId) {
        return find(orderId).or(() -> {
            Optional<Order> earlier = insert(new Order(orderId, Map.of()), 0);
            if (earlier.isEmpty()) {
                delete(orderId);
            }
            return earlier;
        });
    }

    /** For a cart that has a row. It stays locked to the end of the transaction. */
    public Optional<Order> lock(String orderId) {
        return read(orderId, " for update");
    }

    /**
     * Gives the earlier decision if there is one, in which case nothing is written.
     *
     * @param items how many items have an entry for it
     */
    public Optional<Order> insert(Order order, int items) {
        List<List<Object>> row =
                List.of(List.of(Table.idOf(order.id()), bytesOf(order), items, items > 0 ? NEVER : life.toMillis()));
        if (sql.insertMissing("id, fields, items, expires_at", "?, ?, ?, {now} + ?", row) == 1) {
            return Optional.empty();
        }
        Optional<Order> earlier = read(order.id(), LIVE + Books.latest(sql));
        if (earlier.isPresent()) {
            return earlier;
        }
        if (sql.update("delete from {table} where id = ? and expires_at <= {now}", Table.idOf(order.id())) == 0) {
            throw sql.rowInUse();
        }
        return insert(order, items);
    }

    /** For a sold cart, one more of whose items is being adopted. */
    public void addItem(Order order) {
        if (insert(order, 1).isPresent()) {
            sql.update(
                    "update {table} set items = items + 1, expires_at = ? where id = ?", NEVER, Table.idOf(order.id()));
        }
    }

    public void update(Order order) {
        sql.update("update {table} set fields = ? where id = ?", bytesOf(order), Table.idOf(order.id()));
    }

    public void delete(String orderId) {
        sql.update("delete from {table} where id = ?", Table.idOf(orderId));
    }

    /** One item of each of these carts is being deleted. */
    void removeItem(List<String> orderIds) {
        String update = "update {table}" + sql.dialect().byId() + " set ";
        String these = " where id in (" + Sql.repeat("?", orderIds) + ")";
        List<String> ids = orderIds.stream().map(Table::idOf).toList();
        sql.update(update + "items = items - 1" + these, ids.toArray());
        sql.update(
                update + "expires_at = {now} + ?" + these + " and items = 0",
                Stream.concat(Stream.of(life.toMillis()), ids.stream()).toArray());
    }

    private Optional<Order> read(String orderId, String ending) {
        return sql.query(READ + ending, row -> parse(orderId, Books.text(row, 1)), Table.idOf(orderId)).stream()
                .findFirst();
    }

    private static Order parse(String orderId, String form) {
        return new Order(
                orderId,
                Stream.of(form.split("&"))
                        .map(field -> field.split("=", 2))
                        .collect(Collectors.toMap(
                                field -> URLDecoder.decode(field[0], UTF_8),
                                field -> URLDecoder.decode(field[1], UTF_8))));
    }

    private static byte[] bytesOf(Order order) {
        return order.fields().entrySet().stream()
                .map(field ->
                        URLEncoder.encode(field.getKey(), UTF_8) + "=" + URLEncoder.encode(field.getValue(), UTF_8))
                .collect(Collectors.joining("&"))
                .getBytes(UTF_8);
    }
}
