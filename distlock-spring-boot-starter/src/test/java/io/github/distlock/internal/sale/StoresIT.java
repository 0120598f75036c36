package io.github.distlock.internal.sale;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.insist;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lock.LockOptions;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CartExpiredEvent;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Pool;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.ServerDependent;
import io.github.distlock.testing.SqlServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Who decides a sale, and when Redis alone may. */
@ServerDependent
class StoresIT extends OnRedis {
    private static final StockOptions ONE = StockOptions.segments(1);

    @ParameterizedTest
    @CsvSource({
        "appendonly no, neither appendonly nor a replica",
        "appendonly yes;maxmemory 1gb;maxmemory-policy volatile-lru, evicts keys by volatile-lru",
        "appendonly yes;rename-command INFO SECRET, refuses INFO"
    })
    void aRedisThatMayForgetIsRefusedWithTheWaysOut(String settings, String reason) {
        RedisProcess server = closing(new RedisProcess(settings.split(";")));
        App app = app(server, App.NO_DATA_LOSS);

        assertThatThrownBy(() -> app.stock().create("phone", 1, ONE))
                .hasMessageContainingAll(
                        reason, "a database", "noeviction", "appendonly yes", "distlock.accept-data-loss=true");
        assertThatThrownBy(() -> app.checkout().reserve(Cart.of("o").add("phone", 1), Duration.ofMinutes(1)))
                .hasMessageContaining(reason);

        assertThat(server.keys("*")).isEmpty();
        app.locks().acquire(LockOptions.key("never refused")).close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"appendonly yes", "appendonly yes;maxmemory 1gb", "appendonly yes;maxmemory-policy allkeys-lru"})
    void aRedisThatRemembersIsEnough(String settings) {
        App app = app(closing(new RedisProcess(settings.split(";"))), App.NO_DATA_LOSS, "redis.lazy=true");

        assertThat(app.stock().create("phone", 1, ONE)).isTrue();
    }

    @Test
    void theEmbeddedServerIsExempt() {
        assertThat(closing(new App("redis.mode=embedded", App.NO_DATA_LOSS))
                        .stock()
                        .create("phone", 1, ONE))
                .isTrue();
    }

    @Test
    void aReplicaThatHasBeenSeenIsNeededFromThenOn() {
        RedisProcess master = closing(new RedisProcess());
        App app = app(master, App.NO_DATA_LOSS, "distlock.lua.timeout=1s");
        assertThatThrownBy(() -> app.stock().create("phone", 9, ONE)).hasMessageContaining("a replica");
        RedisProcess replica = master.addReplica();
        eventually(() -> app.stock().create("phone", 9, ONE));

        replica.close();
        eventually(() -> assertThat(master.onlineReplicas()).isZero());

        eventually(() -> assertThatThrownBy(() -> app.stock().deduct(StockOrder.of("phone", "o", 1)))
                .hasMessageContaining("lost its replicas"));
        eventually(() -> app.locks().acquire(LockOptions.key("never refused")).close());
        closing(master.addReplica());
        assertThat(insist(() -> app.stock().deduct(StockOrder.of("phone", "o", 1)))
                        .isSuccess())
                .isTrue();
    }

    @Test
    void aDatabaseGetsTablesOnlyOnceItSells() {
        SqlServer database = closing(SqlServer.h2());
        Pool pool = closing(new Pool(database.url(), 2, true));
        App.Setup manager = App.bean(JdbcTransactionManager.class, new JdbcTransactionManager(pool));
        App app = app(App.NO_DATA_LOSS, manager);
        app.checkout();
        assertThat(app(manager, "distlock.jdbc.enabled=false").stock().create("tea", 1, ONE))
                .isTrue();
        assertThat(pool.taken).hasValue(0);

        assertThat(app.checkout().status("unknown").status()).isEqualTo(OrderStatus.UNKNOWN);
        assertThat(app.stock().create("phone", 1, ONE)).isTrue();

        assertThat(database.jdbc().queryForObject("select count(*) from distlock_stock_item", Integer.class))
                .isOne();
    }

    @Test
    void ofSeveralDatabasesTheTransactionChooses() {
        List<JdbcTransactionManager> managers = Stream.generate(() -> new JdbcTransactionManager(
                        closing(new Pool(closing(SqlServer.h2()).url(), 2, true))))
                .limit(2)
                .toList();
        App.Setup both = context -> managers.forEach(manager -> context.registerBean(
                "manager" + managers.indexOf(manager), JdbcTransactionManager.class, () -> manager));
        StockTemplate stock =
                app(App.NO_DATA_LOSS, "distlock.lua.timeout=60s", both).stock();

        assertThatThrownBy(() -> stock.create("phone", 1, ONE)).hasMessageContaining("several databases");
        new TransactionTemplate(managers.get(1)).execute(status -> stock.create("phone", 1, ONE));

        assertThatThrownBy(() -> new TransactionTemplate(managers.get(0)).execute(status -> stock.remaining("phone")))
                .hasMessageContaining("has its ledger");
    }

    @Test
    void eachRoutingTargetHasALedgerOfItsOwn() {
        AtomicReference<String> tenant = new AtomicReference<>("north");
        AbstractRoutingDataSource routing = northAndSouth(tenant::get, 2);
        App app = app(
                App.NO_DATA_LOSS,
                "distlock.lua.timeout=60s",
                App.bean(JdbcTransactionManager.class, new JdbcTransactionManager(routing)));
        app.stock().create("phone", 1, ONE);
        app.checkout().reserve(Cart.of("o").add("phone", 1), Duration.ofMinutes(15));

        tenant.set("south");

        assertThatThrownBy(() -> app.stock().remaining("phone")).hasMessageContaining("has its ledger");
        assertThatThrownBy(() -> app.checkout().release("o")).hasMessageContaining("has its ledger");
        assertThat(app.stock().create("tea", 1, ONE)
                        && app.stock().deduct(StockOrder.of("tea", "o", 1)).isSuccess())
                .isTrue();
        tenant.set("north");
        assertThat(app.checkout().confirm("o").status()).isEqualTo(OrderStatus.CONFIRMED);
    }

    @Test
    void theDefaultTenantNeverCallsAnotherOnesSoldCartExpired(CapturedOutput log) {
        ThreadLocal<String> tenant = ThreadLocal.withInitial(() -> "south");
        AbstractRoutingDataSource routing = northAndSouth(tenant::get, 4);
        Function<Object, App> instance = more -> app(
                "distlock.lua.timeout=60s",
                App.bean(JdbcTransactionManager.class, new JdbcTransactionManager(routing)),
                more);
        App seller = instance.apply(List.of());
        tenant.set("north");
        seller.stock().create("phone", 1, ONE);
        seller.checkout().reserve(Cart.of("o").add("phone", 1), Duration.ofMinutes(15));
        new TransactionTemplate(seller.get(JdbcTransactionManager.class)).executeWithoutResult(status -> {
            seller.checkout().confirm("o");
            redis.call("HSET", redis.keys("distlock:checkout:*}:o").get(0), "expires", 1);
        });
        assertThat(seller.checkout().status("o").status()).isEqualTo(OrderStatus.CONFIRMED);
        seller.stock().delete("phone");

        List<CartExpiredEvent> heard = new CopyOnWriteArrayList<>();
        var unused = instance.apply(App.bean(ExpiryEventIT.Listener.class, new ExpiryEventIT.Listener(heard::add)));

        eventually(() -> assertThat(!heard.isEmpty() || log.getAll().contains("may be sold"))
                .isTrue());
        assertThat(heard).isEmpty();
        assertThat(redis.keys("distlock:checkout:*}!")).as("it is kept").isNotEmpty();
    }

    @Test
    void anExplicitJdbcStoreNeedsADatabase() {
        assertThat(App.refusal(redis, "distlock.stock.store=jdbc", "distlock.jdbc.enabled=false"))
                .contains("distlock.jdbc.enabled is false");
        assertThatThrownBy(() -> app("distlock.stock.store=JDBC").stock().create("phone", 1, ONE))
                .hasMessageContaining("no JDBC or JPA transaction manager");
    }

    private AbstractRoutingDataSource northAndSouth(Supplier<String> tenant, int connections) {
        AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
                return tenant.get();
            }
        };
        routing.setTargetDataSources(Stream.of("north", "south")
                .collect(Collectors.toMap(
                        name -> name,
                        name -> closing(new Pool(closing(SqlServer.h2()).url(), connections, true)))));
        routing.afterPropertiesSet();
        return routing;
    }
}
