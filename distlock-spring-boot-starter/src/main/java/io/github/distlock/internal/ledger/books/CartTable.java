package io.github.distlock.internal.ledger.books;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.Digests;
import io.github.distlock.internal.Namespace;
import io.github.distlock.internal.checkout.Order;
import io.github.distlock.internal.checkout.Phase;
import io.github.distlock.internal.checkout.Refund;
import io.github.distlock.internal.database.Link;
import io.github.distlock.internal.jdbc.Dialect;
import io.github.distlock.internal.jdbc.Sql;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The carts that the database has decided, each with the fields of its record. Whoever inserts a cart's row first has decided it. A sold
 * one stays until its last item is deleted. So does the row of each of its refunds, whose id begins as the cart's does.
 *
 * @param life how long a row stays that no item needs
 */
public record CartTable(Sql sql, Namespace namespace, Duration life) {
    private static final String READ = "select fields, items from {table} where id = ?";
    private static final String LIVE = " and expires_at > {now}";
    private static final String COLUMNS = "id, fields, items, expires_at";
    private static final String VALUES = "?, ?, ?, {now} + ?";
    private static final int HALF = 32;
    private static final long NEVER = Long.MAX_VALUE / 2;

    /** The decision on a record's cart, as this transaction's snapshot has it. */
    public Optional<Order> find(Order record) {
        return read(record, LIVE);
    }

    /** The same whatever the snapshot is. It waits for a transaction that is deciding the cart. */
    public Optional<Order> findLatest(Order record) {
        return find(record).or(() -> {
            Optional<Order> earlier = insert(record, 0);
            if (earlier.isEmpty()) {
                delete(record.id());
            }
            return earlier;
        });
    }

    /** For a cart that has a row, which stays locked to the end of the transaction. The result knows whether it has had a refund with this id. */
    public Optional<Order> lock(Order cart, Refund refund) {
        if (sql.dialect() == Dialect.STANDARD) {
            // In some databases, "for update" locks nothing.
            sql.update("update {table} set items = items where id = ?", namespace.digestOf(cart.id()));
        }
        return read(cart, " for update").map(order -> order.hasRefunds() ? withRefund(order, refund) : order);
    }

    /** For a locked cart that lacks the refund. It pushes what takes the writes back. */
    public void refund(Order before, Refund refund, Deque<Runnable> undo) {
        insert(before, refund);
        update(before.less(refund));
        undo.push(() -> {
            deleteRow(idOf(before, refund));
            update(before);
        });
    }

    /**
     * Gives the earlier decision if there is one, in which case nothing is written.
     *
     * @param items how many items have an entry for it
     */
    public Optional<Order> insert(Order order, int items) {
        List<List<Object>> row = List.of(
                List.of(namespace.digestOf(order.id()), bytesOf(order), items, items > 0 ? NEVER : life.toMillis()));
        if (sql.insertMissing(COLUMNS, VALUES, row) == 1) {
            return Optional.empty();
        }
        Optional<Order> earlier = read(order, LIVE + sql.dialect().latest());
        if (earlier.isPresent()) {
            return earlier;
        }
        // Unless the snapshot merely lacks the row, it has expired or is outlived.
        if (sql.update("delete from {table} where id = ? and items = 0", namespace.digestOf(order.id())) == 0) {
            throw sql.rowInUse();
        }
        return insert(order, items);
    }

    /** For a sold cart, one more of whose items is being adopted. */
    public void addItem(Order order) {
        if (insert(order, 1).isPresent()) {
            sql.update(
                    "update {table} set items = items + 1, expires_at = ? where id = ?",
                    NEVER,
                    namespace.digestOf(order.id()));
        }
    }

    private void update(Order order) {
        sql.update("update {table} set fields = ? where id = ?", bytesOf(order), namespace.digestOf(order.id()));
    }

    public void delete(String orderId) {
        deleteRow(namespace.digestOf(orderId));
    }

    /** One item of each of these carts is being deleted. */
    void removeItem(List<String> orderIds) {
        String update = "update {table}" + sql.dialect().byId() + " set ";
        String these = " where id in (" + Sql.repeat("?", orderIds) + ")";
        List<String> ids = orderIds.stream().map(namespace::digestOf).toList();
        sql.update(update + "items = items - 1" + these, ids.toArray());
        sql.update(
                update + "expires_at = {now} + ?" + these + " and items = 0",
                Stream.concat(Stream.of(life.toMillis()), ids.stream()).toArray());
        sql
                .query(
                        "select id, fields from {table}" + these + " and items = 0",
                        row -> parse(row.text(1), Books.text(row, 2)),
                        ids.toArray())
                .stream()
                .filter(Order::hasRefunds)
                .forEach(cart -> expireRefunds(cart.id()));
    }

    /** One by one, since a range would lock the rows of other carts on MySQL. */
    private void expireRefunds(String cartsRow) {
        String start = cartsRow.substring(0, HALF);
        sql.query(
                        "select id from {table} where id > ? and id < ? and items = 1",
                        row -> row.text(1),
                        start,
                        start + "z")
                .forEach(id -> sql.update(
                        "update {table} set items = 0, expires_at = {now} + ? where id = ?", life.toMillis(), id));
    }

    /** It takes an insert to tell, whatever the snapshot is. A locking read of a missing row would lock a gap on MySQL. */
    private Order withRefund(Order cart, Refund refund) {
        String id = idOf(cart, refund);
        if (insert(cart, refund)) {
            deleteRow(id);
            return cart;
        }
        return cart.knowing(
                refund.id(),
                sql.query(READ + sql.dialect().latest(), row -> Books.text(row, 1), id).stream()
                        .findFirst()
                        .orElseThrow(sql::rowInUse));
    }

    private boolean insert(Order cart, Refund refund) {
        return sql.insertMissing(
                        COLUMNS,
                        VALUES,
                        List.of(List.of(idOf(cart, refund), refund.text().getBytes(UTF_8), 1, NEVER)))
                == 1;
    }

    private String idOf(Order cart, Refund refund) {
        return namespace.digestOf(cart.id()).substring(0, HALF)
                + Digests.of(List.of(cart.attempt(), refund.id())).substring(0, HALF);
    }

    private void deleteRow(String id) {
        sql.update("delete from {table} where id = ?", id);
    }

    /** A sold cart whose items are all deleted still answers for itself, but not for a new cart that has taken its id. */
    private Optional<Order> read(Order record, String ending) {
        Link.Reader<Optional<Order>> reader = row -> {
            Order order = parse(record.id(), Books.text(row, 1));
            boolean outlived = row.number(2) == 0
                    && order.phase() == Phase.CONFIRMED
                    && !record.lines().isEmpty()
                    && !order.attempt().equals(record.attempt());
            return outlived ? Optional.empty() : Optional.of(order);
        };
        return sql.query(READ + ending, reader, namespace.digestOf(record.id())).stream()
                .flatMap(Optional::stream)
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
