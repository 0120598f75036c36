package io.github.distlock.internal.ledger.books;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.Namespace;
import io.github.distlock.internal.jdbc.Sql;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.stock.SaleWindow;
import java.util.List;
import java.util.Optional;

/** The present generation of each item. */
public record ItemTable(Sql sql, Namespace namespace) {
    public Optional<Generation> find(String item) {
        return sql
                .query(
                        "select generation, buyer_limit, sale_from, sale_until from {table} where id = ?",
                        row -> new Generation(
                                item, row.text(1), (int) row.number(2), new SaleWindow(row.number(3), row.number(4))),
                        namespace.digestOf(item))
                .stream()
                .findFirst();
    }

    /** The names that come after this one. */
    public List<String> names(String after, int limit) {
        return sql.query(
                "select name from {table} where namespace = ? and name > ? order by namespace, name"
                        + sql.dialect().firstRows(limit),
                row -> Books.text(row, 1),
                namespace.digestOf(""),
                after.getBytes(UTF_8));
    }

    /** False if the item has one already. */
    boolean insert(Generation item) {
        List<Object> row = List.of(
                namespace.digestOf(item.item()),
                namespace.digestOf(""),
                item.item().getBytes(UTF_8),
                item.id(),
                item.limit(),
                item.window().from(),
                item.window().until());
        return sql.insertMissing(
                        "id, namespace, name, generation, buyer_limit, sale_from, sale_until",
                        Sql.repeat("?", row),
                        List.of(row))
                == 1;
    }

    /** False if that generation is gone already. */
    boolean delete(Generation item) {
        return sql.update(
                        "delete from {table} where id = ? and generation = ?",
                        namespace.digestOf(item.item()),
                        item.id())
                == 1;
    }
}
