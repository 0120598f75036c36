package io.github.distlock.faults;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.testing.Pool;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Moves money as a careless team would: its tables have no token, no version and no unique key for a payment. */
class TransferService {
    static final int ACCOUNTS = 5;
    static final long OPENING_BALANCE = 1_000_000;
    static final ThreadLocal<Consumer<Step>> REACHED = ThreadLocal.withInitial(() -> step -> {});

    private static final ThreadLocal<Runnable> IN_COMMIT = ThreadLocal.withInitial(() -> () -> {});

    private final JdbcTemplate jdbc;

    /** Where a call can be caught by a fault. */
    enum Step {
        BEFORE_THE_CALL,
        BEFORE_READING,
        AFTER_READING,
        AFTER_WRITING,
        AFTER_THE_COMMIT_CHECK,
        AFTER_THE_COMMIT,
        AFTER_THE_CALL
    }

    record Transfer(int id, int from, int to, int amount) {
        static Transfer of(int id) {
            SplittableRandom random = new SplittableRandom(id);
            int from = random.nextInt(ACCOUNTS);
            return new Transfer(
                    id, from, (from + 1 + random.nextInt(ACCOUNTS - 1)) % ACCOUNTS, 1 + random.nextInt(1000));
        }
    }

    TransferService(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    static void createTables(JdbcTemplate jdbc) {
        jdbc.execute("create table account as select id, cast(%d as bigint) as balance from generate_series(0, %d) id"
                .formatted(OPENING_BALANCE, ACCOUNTS - 1));
        jdbc.execute("create table payment (id int, receipt text)");
    }

    @Idempotent(name = "transfer", key = "#transfer.id")
    @DistributedLock(key = "{#transfer.from, #transfer.to}")
    @Transactional
    public String pay(Transfer transfer) {
        return move(transfer, REACHED.get());
    }

    String move(Transfer transfer, Consumer<Step> reached) {
        reached.accept(Step.BEFORE_READING);
        Map<Integer, Long> balances = new TreeMap<>(Map.of(
                transfer.from(),
                balance(transfer.from()) - transfer.amount(),
                transfer.to(),
                balance(transfer.to()) + transfer.amount()));
        reached.accept(Step.AFTER_READING);
        String receipt = UUID.randomUUID().toString();
        balances.forEach((id, balance) -> jdbc.update("update account set balance = ? where id = ?", balance, id));
        jdbc.update("insert into payment values (?, ?)", transfer.id(), receipt);
        reached.accept(Step.AFTER_WRITING);
        IN_COMMIT.set(() -> reached.accept(Step.AFTER_THE_COMMIT_CHECK));
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCompletion(int status) {
                IN_COMMIT.remove();
                reached.accept(Step.AFTER_THE_COMMIT);
            }
        });
        return receipt;
    }

    private long balance(int id) {
        return jdbc.queryForObject("select balance from account where id = ?", Long.class, id);
    }

    /** The same, with Redis alone to decide. */
    static class Unfenced extends TransferService {
        Unfenced(JdbcTemplate jdbc) {
            super(jdbc);
        }

        @Override
        @Idempotent(name = "transfer", key = "#transfer.id")
        @DistributedLock(key = "{#transfer.from, #transfer.to}", fenced = false)
        @Transactional
        public String pay(Transfer transfer) {
            return move(transfer, REACHED.get());
        }
    }

    @EnableTransactionManagement(proxyTargetClass = true)
    static class Setup {
        @Bean
        Pool dataSource(Environment settings) {
            Pool pool = new Pool(settings.getRequiredProperty("faults.url"), 3, true);
            pool.beforeEachCommit(() -> IN_COMMIT.get().run());
            return pool;
        }

        @Bean
        JdbcTransactionManager transactionManager(Pool pool) {
            return new JdbcTransactionManager(pool);
        }

        @Bean
        TransferService service(Pool pool, Environment settings) {
            JdbcTemplate jdbc = new JdbcTemplate(pool);
            return settings.getRequiredProperty("transfers.fenced", Boolean.class)
                    ? new TransferService(jdbc)
                    : new Unfenced(jdbc);
        }
    }
}
