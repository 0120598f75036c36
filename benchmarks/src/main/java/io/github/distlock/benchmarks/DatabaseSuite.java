package io.github.distlock.benchmarks;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.SqlServer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

/** What the fence and {@code store = "jdbc"} add to a transaction that reads a row and writes it. */
final class DatabaseSuite {
    private static final int CALLERS = 16;
    private static final Duration EACH_WAY = ofMillis(5);
    private static final String YARDSTICK = "one statement";

    private final Bench bench;

    DatabaseSuite(Bench bench) {
        this.bench = bench;
    }

    void run() {
        SqlServer postgres = bench.closing(SqlServer.postgres());
        Accounts accounts = accountsIn(postgres, postgres.url());
        Stream.of(contestants(calls(accounts), CALLERS)).forEach(each -> Round.run(each, ofSeconds(5)));
        bench.compare("PostgreSQL, 1 thread", contestants(calls(accounts), 1));
        bench.compare("PostgreSQL, 16 threads, 16 accounts", contestants(calls(accounts), CALLERS));
        bench.compare(
                "PostgreSQL, 16 threads, one account",
                bench.contestant("lock, not fenced", CALLERS, thread -> accounts.locked(0)),
                bench.contestant("lock", CALLERS, thread -> accounts.fenced(0)));

        Map<String, Double> onPostgres = roundTrips(postgres);
        Map<String, Double> onMariaDb = roundTrips(bench.closing(SqlServer.mariadb()));
        bench.report.table("Round trips to the database", "call", "PostgreSQL", "MariaDB");
        onPostgres.forEach((name, trips) -> bench.report.row(name, trips, requireNonNull(onMariaDb.get(name))));
    }

    private Map<String, Double> roundTrips(SqlServer server) {
        String port = server.url().replaceFirst(".*:(\\d+)/.*", "$1");
        Relay network = bench.closing(new Relay(Integer.parseInt(port)));
        Accounts accounts = accountsIn(server, server.url().replace(port, String.valueOf(network.port())));
        Map<String, IntPredicate> calls = new LinkedHashMap<>();
        calls.put(YARDSTICK, thread -> accounts.balance(thread) >= 0);
        calls.putAll(calls(accounts));
        calls.keySet().removeIf(name -> name.startsWith("both"));
        calls.put("lock inside a caller's transaction", thread -> accounts.around(() -> accounts.fenced(thread)));
        calls.put("read-only transaction alone", accounts::read);
        calls.put("lock, read-only", accounts::lockedRead);
        network.delay(EACH_WAY);
        Map<String, List<Round>> rounds = bench.measure(contestants(calls, 1));
        double roundTrip = Round.median(requireNonNull(rounds.remove(YARDSTICK)), Round::p50);
        Map<String, Double> trips = new LinkedHashMap<>();
        rounds.forEach((name, own) -> trips.put(name, Round.median(own, Round::p50) / roundTrip));
        return trips;
    }

    private static Map<String, IntPredicate> calls(Accounts accounts) {
        Map<String, IntPredicate> calls = new LinkedHashMap<>();
        calls.put("transaction alone", accounts::plain);
        calls.put("lock, not fenced", accounts::locked);
        calls.put("lock", accounts::fenced);
        calls.put("idempotent, redis", thread -> accounts.onRedis(Calls.newId(), thread));
        calls.put("idempotent, jdbc", thread -> accounts.onJdbc(Calls.newId(), thread));
        calls.put("both, Redis alone", thread -> accounts.both(Calls.newId(), thread));
        calls.put("both, fenced and jdbc", thread -> accounts.bothInDatabase(Calls.newId(), thread));
        return calls;
    }

    private Contestant[] contestants(Map<String, IntPredicate> calls, int threads) {
        return calls.entrySet().stream()
                .map(call -> bench.contestant(call.getKey(), threads, call.getValue()))
                .toArray(Contestant[]::new);
    }

    private Accounts accountsIn(SqlServer server, String url) {
        server.jdbc()
                .batchUpdate(
                        "drop table if exists account", "create table account (id int primary key, balance bigint)");
        IntStream.range(0, CALLERS).forEach(id -> server.jdbc().update("insert into account values (?, 0)", id));
        HikariDataSource pool = bench.closing(new HikariDataSource());
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(CALLERS + 2);

        return bench.app(
                        bench.redis,
                        App.bean(PlatformTransactionManager.class, new JdbcTransactionManager(pool)),
                        App.bean(JdbcTemplate.class, new JdbcTemplate(pool)),
                        Accounts.class)
                .get(Accounts.class);
    }

    @EnableTransactionManagement(proxyTargetClass = true)
    static class Accounts {
        private final JdbcTemplate jdbc;

        Accounts(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        public long balance(int id) {
            return requireNonNull(jdbc.queryForObject("select balance from account where id = ?", Long.class, id));
        }

        @Transactional
        public boolean plain(int id) {
            return credit(id);
        }

        @DistributedLock(key = "#id", fenced = false)
        @Transactional
        public boolean locked(int id) {
            return credit(id);
        }

        @DistributedLock(key = "#id")
        @Transactional
        public boolean fenced(int id) {
            return credit(id);
        }

        @Transactional
        public boolean around(BooleanSupplier call) {
            return call.getAsBoolean();
        }

        @Transactional(readOnly = true)
        public boolean read(int id) {
            return balance(id) >= 0;
        }

        @DistributedLock(key = "#id")
        @Transactional(readOnly = true)
        public boolean lockedRead(int id) {
            return balance(id) >= 0;
        }

        @Idempotent(name = "pay", key = "#key", store = "redis")
        @Transactional
        public boolean onRedis(String key, int id) {
            return credit(id);
        }

        @Idempotent(name = "pay", key = "#key", store = "jdbc")
        @Transactional
        public boolean onJdbc(String key, int id) {
            return credit(id);
        }

        @Idempotent(name = "pay", key = "#key", store = "redis")
        @DistributedLock(key = "#id", fenced = false)
        @Transactional
        public boolean both(String key, int id) {
            return credit(id);
        }

        @Idempotent(name = "pay", key = "#key", store = "jdbc")
        @DistributedLock(key = "#id")
        @Transactional
        public boolean bothInDatabase(String key, int id) {
            return credit(id);
        }

        private boolean credit(int id) {
            return jdbc.update("update account set balance = ? where id = ?", balance(id) + 1, id) == 1;
        }
    }
}
