package io.github.distlock.benchmarks;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.SqlServer;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.Assert;

/** Buyers on two instances want one item, and each sale inserts an order row. Redis and PostgreSQL are each behind a delay. */
final class PurchaseSuite {
    private static final int BUYERS = 64;
    private static final int UNITS = 400_000;
    private static final Duration EACH_WAY = ofMillis(1);

    private final Bench bench;
    private final SqlServer postgres;
    private final List<Instance> instances;

    private record Instance(Shop shop, StockTemplate stock, Locker lock4j) {}

    PurchaseSuite(Bench bench) {
        this.bench = bench;
        this.postgres = bench.closing(SqlServer.postgres());
        postgres.jdbc()
                .batchUpdate(
                        "create table item (name text primary key, units bigint)",
                        "insert into item values ('phone', " + UNITS + ")",
                        "create table unit (item text, id int, primary key (item, id))",
                        "insert into unit select 'phone', generate_series(1, " + UNITS + ")",
                        "create table orders (id text primary key, item text)",
                        "analyze");
        Relay toRedis = bench.closing(new Relay(bench.redis.port()));
        Relay toPostgres = bench.closing(new Relay(postgres.port()));
        this.instances =
                Stream.generate(() -> instance(toRedis, toPostgres)).limit(2).toList();
        instances.get(0).stock().create("phone", UNITS, StockOptions.segments(1));
        instances.get(0).stock().create("gone", 0, StockOptions.segments(1));
        toRedis.delay(EACH_WAY);
        toPostgres.delay(EACH_WAY);
    }

    void run() {
        // A round ends with a queue of buyers, which must not weigh much.
        compare(
                "A purchase under a lock",
                ofSeconds(3),
                way("distlock", instance -> unlessBusy(instance.shop())),
                way("lock4j", PurchaseSuite::underLock4j),
                way("select for update", instance -> instance.shop().forUpdate()));
        long left = requireNonNull(postgres.jdbc().queryForObject("select units from item", Long.class));
        long sold = requireNonNull(postgres.jdbc().queryForObject("select count(*) from orders", Long.class));
        Assert.state(left + sold == UNITS, "An update was lost");

        compare(
                "A purchase while units last",
                ofSeconds(1),
                way("distlock", instance -> instance.shop().deduct("phone")),
                way("a guarded update", instance -> instance.shop().guarded()),
                way("skip locked", instance -> instance.shop().skipLocked("phone")),
                way("skip locked, in one statement", instance -> instance.shop().skipLockedAtOnce()));
        compare(
                "A buyer after the sell-out",
                ofSeconds(1),
                way("distlock", instance -> !instance.shop().deduct("gone")),
                way(
                        "distlock, before the transaction",
                        instance -> instance.stock().remaining("gone") == 0),
                way("skip locked", instance -> !instance.shop().skipLocked("gone")));
    }

    private void compare(String workload, Duration round, Contestant... ways) {
        Stream.of(ways).forEach(bench::warmUp);
        bench.report.add(workload, bench.measure(round, ways));
    }

    private Contestant way(String name, Predicate<Instance> buy) {
        return bench.contestant(name, BUYERS, thread -> buy.test(instances.get(thread % instances.size())));
    }

    /** Its pool has Boot's ten connections. */
    private Instance instance(Relay toRedis, Relay toPostgres) {
        HikariDataSource pool = bench.closing(new HikariDataSource());
        pool.setJdbcUrl(postgres.urlAt(toPostgres.port()));
        App app = bench.app(
                toRedis,
                App.bean(PlatformTransactionManager.class, new JdbcTransactionManager(pool)),
                App.bean(JdbcTemplate.class, new JdbcTemplate(pool)),
                Shop.class);
        return new Instance(app.get(Shop.class), app.stock(), Locker.lock4j(bench, toRedis.port()));
    }

    private static boolean unlessBusy(Shop shop) {
        try {
            return shop.locked();
        } catch (LockBusyException e) {
            return false;
        }
    }

    private static boolean underLock4j(Instance instance) {
        try {
            return instance.lock4j().run("phone", instance.shop()::unlocked);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    @EnableTransactionManagement(proxyTargetClass = true)
    static class Shop {
        private static final String FREE_UNIT = " from unit where item = ? order by id limit 1 for update skip locked";
        private static final String READ = "select units from item where name = 'phone'";

        private final JdbcTemplate jdbc;
        private final StockTemplate stock;

        Shop(JdbcTemplate jdbc, StockTemplate stock) {
            this.jdbc = jdbc;
            this.stock = stock;
        }

        @DistributedLock(key = "'phone'")
        @Transactional
        public boolean locked() {
            return readThenWrite(READ);
        }

        @Transactional
        public boolean unlocked() {
            return readThenWrite(READ);
        }

        @Transactional
        public boolean forUpdate() {
            return readThenWrite(READ + " for update");
        }

        @Transactional
        public boolean deduct(String item) {
            String id = Calls.newId();
            return stock.deduct(StockOrder.of(item, id, 1)).isSuccess() && order(id, item);
        }

        @Transactional
        public boolean guarded() {
            return jdbc.update("update item set units = units - 1 where name = 'phone' and units > 0") == 1
                    && order(Calls.newId(), "phone");
        }

        @Transactional
        public boolean skipLocked(String item) {
            return jdbc.queryForList("select id" + FREE_UNIT, Integer.class, item).stream()
                    .anyMatch(id -> jdbc.update("delete from unit where item = ? and id = ?", item, id) == 1
                            && order(Calls.newId(), item));
        }

        /** MySQL cannot delete from a table that a subquery reads. */
        @Transactional
        public boolean skipLockedAtOnce() {
            return jdbc.update("delete from unit where (item, id) = (select item, id" + FREE_UNIT + ")", "phone") == 1
                    && order(Calls.newId(), "phone");
        }

        private boolean readThenWrite(String read) {
            long units = requireNonNull(jdbc.queryForObject(read, Long.class));
            return units > 0
                    && jdbc.update("update item set units = ? where name = 'phone'", units - 1) == 1
                    && order(Calls.newId(), "phone");
        }

        private boolean order(String id, String item) {
            return jdbc.update("insert into orders values (?, ?)", id, item) == 1;
        }
    }
}
