package io.github.distlock.internal.ledger;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.ledger.books.Books;
import io.github.distlock.internal.ledger.books.CountTable;
import io.github.distlock.internal.ledger.books.Journal;
import io.github.distlock.internal.ledger.mirror.Answer;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.stock.Checks;
import io.github.distlock.internal.stock.Refusals;
import io.github.distlock.stock.StockMovement;
import io.github.distlock.stock.StockSnapshot;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** One call that reads the books. It leaves the caller's transaction alone, whose snapshot may be old, unless only that can see the item. */
record Reports(Items items, Call call) {
    List<String> names(@Nullable String after, int limit) {
        checkPage(limit);
        String start = requireNonNullElse(after, "");
        if (!start.isEmpty()) {
            Checks.text("after", start);
        }
        Function<Books, List<String>> page = books -> books.items().names(start, limit);
        return call.uncommitted().hasItems() ? call.run(page) : call.read(page);
    }

    StockSnapshot snapshot(String name) {
        return onItem(name, item -> {
            Function<Books, Optional<CountTable.Totals>> count =
                    books -> books.counts().totals(item);
            Optional<CountTable.Totals> totals = call.uncommitted().has(name)
                    ? call.run(count)
                    : call.read(count).map(call.uncommitted().totals(item)::plus);
            Answer answer = items.ask(call, item, seen -> items.mirrorOf(item).units(seen, call.deadline()))
                    .get();
            return totals.filter(found -> !answer.equals(Answer.GONE)).map(found -> {
                String[] units = answer.detail().split(" ", 2);
                long available = call.uncommitted().available(item, units[0]);
                return new StockSnapshot(
                        found.total(), available, Long.parseLong(units[1]), found.total() - found.unsold());
            });
        });
    }

    List<StockMovement> movements(String name, @Nullable String after, int limit) {
        checkPage(limit);
        return onItem(name, item -> {
            if (call.uncommitted().has(name)) {
                Assert.isNull(
                        after, "after is not the id of a movement of this item, which this transaction has created");
                return Optional.of(List.of());
            }
            boolean lacks = call.read(books -> new Journal(books, item).lacks(after, limit));
            return call.read(books -> {
                Journal journal = new Journal(books, item);
                if (lacks) {
                    journal.extend();
                }
                return journal.page(after, limit);
            });
        });
    }

    /** Redis first catches up, so that it has no hold of what is sold. The step gives nothing if the item is replaced meanwhile. */
    private <T> T onItem(String name, Function<Generation, Optional<T>> step) {
        while (true) {
            Optional<T> result =
                    step.apply(items.findNow(call, name, call.deadline()).orElseThrow(() -> Refusals.unknown(name)));
            if (result.isPresent()) {
                return result.get();
            }
            call.retry(name);
        }
    }

    private static void checkPage(int limit) {
        Assert.isTrue(
                limit >= 1 && limit <= Journal.LARGEST_PAGE,
                () -> "limit must be from 1 to " + Journal.LARGEST_PAGE + ", not " + limit);
    }
}
