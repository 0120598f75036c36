package io.github.distlock.faults;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.DistlockException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.faults.TransferService.Step;
import io.github.distlock.faults.TransferService.Transfer;
import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.idempotency.ResultUnavailableException;
import io.github.distlock.internal.idempotency.IdempotencyProperties;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Pool;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionException;

/** Payments between accounts in PostgreSQL. Any client tries each one until it is answered, and some more after that. */
final class Transfers implements Workload {
    private final Set<Integer> unanswered = new LinkedHashSet<>();
    private final Map<Integer, Set<String>> receipts = new HashMap<>();
    private final Map<String, Integer> refusals = new TreeMap<>();
    private int payments;
    private long answers;

    @Override
    public void call(App app, App hasty, Line history, Random random) {
        Transfer transfer = Transfer.of(Integer.parseInt(history.ask("begin", random.nextInt(3), random.nextInt(30))));
        Step chosen = List.of(Step.values()).get(random.nextInt(Step.values().length));
        Consumer<Step> reached = step -> {
            if (step == chosen) {
                history.ask("enter", step);
            }
        };
        try {
            TransferService.REACHED.set(reached);
            reached.accept(Step.BEFORE_THE_CALL);
            String receipt = hasty.get(TransferService.class).pay(transfer);
            reached.accept(Step.AFTER_THE_CALL);
            history.ask("answer", transfer.id(), receipt);
        } catch (ResultUnavailableException e) {
            // A call that has lost its lock leaves its record in doubt during its commit, but only in Redis alone.
            if (!hasty.get(IdempotencyProperties.class).store().equals("redis")) {
                throw e;
            }
            refused(e, history);
        } catch (LockLostException
                | LockBusyException
                | RequestInProgressException
                | StoreUnavailableException
                | DataAccessException
                | TransactionException e) {
            refused(e, history);
        }
    }

    @Override
    public synchronized String handle(String thread, List<String> words) {
        switch (words.get(0)) {
            case "begin" -> {
                return String.valueOf(choose(Integer.parseInt(words.get(1)), Integer.parseInt(words.get(2))));
            }
            case "answer" -> answered(Integer.parseInt(words.get(1)), words.get(2));
            case "refused" -> refusals.merge(words.get(1), 1, Integer::sum);
            default -> {}
        }
        return "noted";
    }

    @Override
    public synchronized long progress() {
        return receipts.size();
    }

    @Override
    public void createTables(JdbcTemplate database) {
        TransferService.createTables(database);
    }

    @Override
    public List<String> violations(JdbcTemplate database) {
        List<String> found = new ArrayList<>();
        long gain = database.queryForObject("select sum(balance) from account", Long.class)
                - TransferService.ACCOUNTS * TransferService.OPENING_BALANCE;
        if (gain != 0) {
            found.add("the accounts' sum is off by " + gain);
        }
        int twice = database.queryForObject("select count(*) - count(distinct id) from payment", Integer.class);
        if (twice != 0) {
            found.add(twice + " payments were repeated");
        }
        return found;
    }

    @Override
    public synchronized String check(App app) {
        for (int id : List.copyOf(unanswered)) {
            eventually(() -> answered(id, app.get(TransferService.class).pay(Transfer.of(id))));
        }
        JdbcTemplate database = new JdbcTemplate(app.get(Pool.class));
        assertThat(violations(database)).isEmpty();
        Map<Integer, Set<String>> committed = new HashMap<>();
        database.query(
                "select id, receipt from payment",
                (row, number) -> committed.put(row.getInt(1), Set.of(row.getString(2))));
        assertThat(committed)
                .as("each payment's receipt, beside its callers' answers")
                .hasSize(payments)
                .isEqualTo(receipts);
        long[] balances = LongStream.generate(() -> TransferService.OPENING_BALANCE)
                .limit(TransferService.ACCOUNTS)
                .toArray();
        committed.keySet().stream().map(Transfer::of).forEach(transfer -> {
            balances[transfer.from()] -= transfer.amount();
            balances[transfer.to()] += transfer.amount();
        });
        assertThat(balances)
                .containsExactly(database.queryForList("select balance from account order by id", Long.class)
                        .toArray(Long[]::new));
        return "%d payments, %d repeats, refusals %s".formatted(payments, answers - payments, refusals);
    }

    private static void refused(RuntimeException e, Line history) {
        history.ask(
                "refused",
                e instanceof LockBusyException
                        ? "LockBusyException"
                        : e instanceof DistlockException ? e.getClass().getSimpleName() : "database");
        Workload.pause(20);
    }

    /** A retry, a duplicate of a recent payment, or a new one. */
    private int choose(int kind, int index) {
        if (kind == 0 && !unanswered.isEmpty()) {
            return List.copyOf(unanswered).get(index % unanswered.size());
        }
        if (kind == 1 && payments > index) {
            return payments - index;
        }
        unanswered.add(++payments);
        return payments;
    }

    private void answered(int id, String receipt) {
        answers++;
        unanswered.remove(id);
        receipts.computeIfAbsent(id, absent -> new HashSet<>()).add(receipt);
    }
}
