package io.github.distlock.internal.ledger.books;

import io.github.distlock.internal.jdbc.Sql;
import io.github.distlock.internal.ledger.model.Generation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The numbers that the {@link Journal} has given to entries, from 1 up. The last row of each batch says how far it has read each guard's log. */
public record MovementTable(Sql sql) {
    /** The ids of the entries with the next so many numbers, in their order. */
    List<String> entries(Generation item, long after, int limit) {
        return sql.query(
                "select entry from {table} where id > ? and id <= ? order by id",
                row -> row.text(1),
                item.movement(after),
                item.movement(after + limit));
    }

    /** How far each guard's log had been read with this number, which is 0 or the last of a batch. Empty if the generation is gone. */
    List<Long> seqsAt(Generation item, long number) {
        return number == 0
                ? Collections.nCopies(Generation.GUARDS, 0L)
                : sql.query("select seqs from {table} where id = ?", row -> row.text(1), item.movement(number)).stream()
                        .flatMap(seqs -> Stream.of(seqs.split(" ")))
                        .map(Long::valueOf)
                        .toList();
    }

    void insert(Generation item, long after, List<String> entries, List<Long> seqs) {
        List<List<Object>> rows = new ArrayList<>();
        for (String entry : entries) {
            rows.add(List.of(
                    item.movement(after + rows.size() + 1),
                    entry,
                    rows.size() + 1 == entries.size() ? text(seqs) : ""));
        }
        sql.insertMissing("id, entry, seqs", "?, ?, ?", rows);
    }

    /** For the last row, when the logs have gone on with no movement. */
    void advance(Generation item, long number, List<Long> seqs) {
        sql.update("update {table} set seqs = ? where id = ?", text(seqs), item.movement(number));
    }

    /** By their ids, since on MySQL a range would also lock another item's first row. */
    void deleteAll(Generation item, long count) {
        for (long after = 0; after < count; after += Books.PAGE) {
            List<String> ids = LongStream.rangeClosed(after + 1, Math.min(count, after + Books.PAGE))
                    .mapToObj(item::movement)
                    .toList();
            sql.update(
                    sql.dialect().deleteById() + " where id in (" + Sql.repeat("?", ids) + ") and entry like '_%'",
                    ids.toArray());
        }
    }

    private static String text(List<Long> seqs) {
        return seqs.stream().map(String::valueOf).collect(Collectors.joining(" "));
    }
}
