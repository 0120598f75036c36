package io.github.distlock.internal.ledger;

import static io.github.distlock.internal.Futures.await;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.checkout.Order;
import io.github.distlock.internal.checkout.Orders;
import io.github.distlock.internal.checkout.Phase;
import io.github.distlock.internal.checkout.Settlement;
import io.github.distlock.internal.ledger.books.CartTable;
import io.github.distlock.internal.ledger.mirror.Answer;
import io.github.distlock.internal.ledger.mirror.Mirror;
import io.github.distlock.internal.ledger.model.Entry;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.internal.stock.Checks;
import io.github.distlock.internal.stock.Deduction;
import io.github.distlock.internal.stock.Refusals;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.internal.stock.Supply;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The carts' records in Redis, as one call on the ledger sees them.
 *
 * <p>Invariant: a record is the truth only for a cart that the ledger surely has not heard of. For any other, the cart's row decides.
 */
record Carts(StockContext context, Orders orders, Settlement settlement, Items items, Call call) {
    /** The claim under which a record follows the ledger's confirmation. */
    static final String LEDGERS_CLAIM = "ledger?";

    /** The record, once its items are this ledger's and it is no longer pending. */
    Order read(String orderId) {
        Checks.text("orderId", orderId);
        return finish(readAsItIs(orderId));
    }

    Order readAsItIs(String orderId) {
        Order order = Futures.awaitRetryable(orders.read(orderId, call.deadline()));
        order.lines().forEach(line -> items.of(call, line));
        return order;
    }

    /** Holds the lines of a pending cart. One that the ledger has already is void, and what it gives is the cart's row. */
    Order finish(Order order) {
        return finish(order, List.of(order.lines()));
    }

    /** @param turns its lines, in the groups in which they are held */
    Order finish(Order order, List<List<CartLine>> turns) {
        if (order.phase() != Phase.PENDING) {
            return order;
        }
        return Call.halfway(Refusals.partlyReserved(order.id()), () -> {
            for (List<CartLine> lines : turns) {
                List<Answer> answers = hold(order, lines, Mirror.Need.NEW);
                if (answers.stream().anyMatch(answer -> answer.verdict() == Answer.Verdict.KNOWN)) {
                    Optional<Order> decided = rowOf(order, carts -> carts.findLatest(order));
                    if (decided.isPresent()) {
                        settle(decide(order, Phase.VOID, Optional.empty()));
                        return decided.get();
                    }
                    answers = hold(order, lines, Mirror.Need.ANY);
                }
                for (int i = 0; i < answers.size(); i++) {
                    if (!answers.get(i).isGranted()) {
                        Deduction.Result refusal = answers.get(i).refusal();
                        return finish(
                                refusal != null
                                        ? decide(order, Phase.valueOf(refusal.name()), Optional.of(lines.get(i)))
                                        : decide(order, Phase.VOID, Optional.empty()));
                    }
                }
            }
            return finish(decide(order, Phase.RESERVED, Optional.empty()));
        });
    }

    /** What the mirrors have for a draft's lines. It tells nothing of a cart that the ledger may have. */
    List<Supply> look(Order draft) {
        List<Answer> answers = hold(draft, draft.lines(), Mirror.Need.LOOK);
        List<Supply> supplies = new ArrayList<>();
        for (Answer answer : answers) {
            if (answer.refusal() == null && answer.verdict() != Answer.Verdict.SEEN) {
                return List.of();
            }
            long units = answer.refusal() == null ? Long.parseLong(answer.detail()) : 0;
            supplies.add(new Supply(draft.lines().get(supplies.size()), units, answer.refusal()));
        }
        return supplies;
    }

    Order decide(Order order, Phase next, Optional<CartLine> refused) {
        return await(orders.decide(order, next, refused, call.deadline()));
    }

    /** As {@link #truthOf}, for a record that this call may just have changed. */
    Order truthAfterChange(Order record) {
        return Call.halfway(
                Refusals.nameOf(record.id()) + " may have changed. Make the same call again",
                () -> truthOf(finish(record)));
    }

    Order release(String orderId) {
        return await(orders.release(orderId, call.deadline()));
    }

    /** Returns when the units that the record gives back are on sale. */
    Order giveBack(Order order) {
        return await(settlement.giveBack(order, call.deadline()));
    }

    void settle(Order order) {
        Futures.awaitRetryable(settlement.settle(order, call.deadline()));
    }

    /** What has really become of the cart. An end that Redis has given it becomes its row, unless a confirmation was first. */
    Order truthOf(Order record) {
        giveBack(record);
        if (!mayBeSold(record)) {
            return record;
        }
        Optional<Order> row = rowOf(record, carts -> switch (record.phase()) {
            // An open confirmation is not waited for, unless this transaction has already met its row.
            case RESERVED -> call.uncommitted().hasCart(record.id()) ? carts.findLatest(record) : carts.find(record);
            case UNKNOWN, VOID, CONFIRMED -> carts.findLatest(record);
            default -> carts.find(record).or(() -> carts.insert(record, 0));
        });
        if (row.isEmpty()) {
            return record.phase() == Phase.CONFIRMED && record.isWithLedger() ? reserveAgain(record) : record;
        }
        if (record.phase() == Phase.RESERVED
                && (row.get().phase() != Phase.CONFIRMED || !row.get().attempt().equals(record.attempt()))) {
            giveBack(release(record.id()));
        }
        return row.get();
    }

    /** The database has turned a commit into a rollback, as PostgreSQL does after an error that the application has swallowed. */
    private Order reserveAgain(Order record) {
        // Unless this is another tenant's database, which these refuse.
        record.lines().forEach(line -> items.findNow(call, line.item(), call.deadline()));
        return await(orders.undo(record.id(), LEDGERS_CLAIM, call.deadline()));
    }

    /** It does not ask in the caller's transaction, whose snapshot may be old, and whose rollback must not take an end back. */
    private Optional<Order> rowOf(Order record, Function<CartTable, Optional<Order>> question) {
        if (call.uncommitted().hasCart(record.id()) && call.isInTransaction()) {
            return call.run(books -> question.apply(books.carts()));
        }
        Optional<Order> seen = call.isInTransaction() && !record.lines().isEmpty()
                ? call.run(books -> books.carts().find(record))
                : Optional.empty();
        return seen.or(() -> call.runApart(books -> question.apply(books.carts())));
    }

    private boolean mayBeSold(Order record) {
        if (record.isWithLedger()
                || record.phase() == Phase.CONFIRMED
                || record.phase() == Phase.VOID
                || record.lines().isEmpty()) {
            return true;
        }
        // Redis may have forgotten that it went to the ledger.
        return askEach(record.lines(), (item, line) -> items.look(call, item, Entry.keyOf(line))).stream()
                .anyMatch(Answer::known);
    }

    private List<Answer> hold(Order order, List<CartLine> lines, Mirror.Need need) {
        return askEach(lines, (item, line) -> {
            Mirror.Wish wish =
                    call.uncommitted().wish(item, Entry.cartSale(item, line, line.quantity()), line.attempt(), need);
            return items.ask(
                    call,
                    item,
                    seen -> items.mirrorOf(item).reserve(wish, order.expiry(), order.lapse(), seen, call.deadline()));
        });
    }

    private List<Answer> askEach(List<CartLine> lines, BiFunction<Generation, CartLine, Supplier<Answer>> question) {
        List<Supplier<Answer>> asked = lines.stream()
                .map(line -> items.of(call, line)
                        .map(item -> question.apply(item, line))
                        .orElse(() -> Answer.GONE))
                .toList();
        return asked.stream().map(Supplier::get).toList();
    }
}
