package io.github.distlock.internal.jdbc;

import static io.github.distlock.internal.jdbc.RecordDialectContract.call;
import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CartExpiredEvent;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Pool;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import io.github.distlock.testing.Timers;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.hibernate.engine.jdbc.connections.spi.MultiTenantConnectionProvider;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Two tenants, each with a schema, in an application whose connections start in a third. */
abstract class TenantContract extends OnBank {
    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    TenantContract(RedisProcess redis, SqlServer database) {
        super(redis, database, false);
    }

    @BeforeEach
    void twoTenants() {
        for (String tenant : List.of("north", "south")) {
            database.jdbc()
                    .batchUpdate(
                            "create schema if not exists " + tenant,
                            "drop table if exists " + tenant + ".distlock_fence",
                            "drop table if exists " + tenant + ".account",
                            "create table " + tenant + ".account as select * from account");
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {ByHibernate.class, ByDataSource.class})
    void aReaderWaitsForItsOwnTenantsWriterAndEachSchemaIsCleaned(Class<?> tenancy) {
        Timers timers = new Timers(CleanUp.CLEAN_UP);
        try (App app = new App(redis, timers, "bank.url=" + database.url(), Bank.class, tenancy, Teller.class)) {
            Teller teller = app.get(Teller.class);
            Bank.Ledger ledger = app.get(Bank.Ledger.class);
            CompletableFuture<Boolean> paused = new CompletableFuture<>();
            CompletableFuture<Boolean> commits = new CompletableFuture<>();
            Future<Long> writer = as(
                    "north",
                    () -> teller.fenced("k", () -> {
                        app.get(Pool.class).beforeNextCommit(() -> {
                            paused.complete(true);
                            finish(commits);
                        });
                        return ledger.add(1);
                    }));
            finish(CompletableFuture.anyOf(paused, (CompletableFuture<?>) writer));
            forgetEverything();

            try (App second = new App(redis, "bank.url=" + database.url(), Bank.class, tenancy, Teller.class)) {
                Supplier<Long> read = () -> second.get(Teller.class).read("k", second.get(Bank.Ledger.class)::balance);
                assertThat(finish(as("south", read))).isZero();
                Future<Long> reader = as("north", read);
                database.awaitWaiting(1);
                commits.complete(true);
                assertThat(finish(reader)).isOne().isEqualTo(finish(writer));
            } finally {
                commits.complete(true);
            }

            finish(as("south", () -> teller.fenced("k", () -> 0L)));
            assertThat(number("count(*) from distlock_fence")).isZero();
            database.jdbc()
                    .batchUpdate(
                            "update north.distlock_fence set used_at = 0",
                            "update south.distlock_fence set used_at = 0");
            eventually(() -> {
                timers.fireHeld();
                assertThat(number("count(*) from north.distlock_fence") + number("count(*) from south.distlock_fence"))
                        .isZero();
            });
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {ByHibernate.class, ByDataSource.class})
    void aRecordIsKeptInItsTenantsSchema(Class<?> tenancy) {
        try (App app = new App(redis, "bank.url=" + database.url(), Bank.class, tenancy, Teller.class)) {
            Teller teller = app.get(Teller.class);
            Bank.Ledger ledger = app.get(Bank.Ledger.class);
            String key = tenancy.getSimpleName();
            for (long round = 1; round <= 2; round++) {
                long value = round;
                assertThat(finish(as("north", () -> call(() -> teller.bare(key, () -> value)))))
                        .isOne();
                assertThat(finish(as(
                                "south",
                                () -> call(() ->
                                        teller.bare(key + 2, () -> teller.unfenced("k", () -> ledger.add(1)))))))
                        .isOne();
                awaitReleases(app, redis);
                forgetEverything();
            }
            assertThat(number("count(*) from distlock_idempotency")).isZero();
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {ByHibernate.class, ByDataSource.class})
    void eachTenantsExpiredCartComesToTheListener(Class<?> tenancy) {
        Set<String> heard = ConcurrentHashMap.newKeySet();
        App.Setup listener = context -> context.addApplicationListener(
                ApplicationListener.<CartExpiredEvent>forPayload(event -> heard.add(event.orderId())));
        try (App app = new App(
                redis, "distlock.lua.timeout=60s", "bank.url=" + database.url(), Bank.class, tenancy, listener)) {
            String id = UUID.randomUUID().toString();
            for (String tenant : List.of("north", "south")) {
                finish(as(tenant, () -> {
                    app.stock().create(tenant + id, 1, StockOptions.segments(1));
                    app.checkout().reserve(Cart.of(tenant + id).add(tenant + id, 1), Duration.ofMillis(1));
                    return 0L;
                }));
            }

            eventually(() -> assertThat(heard).contains("north" + id, "south" + id));
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {ByHibernate.class, ByDataSource.class})
    void eachTenantSellsFromALedgerOfItsOwn(Class<?> tenancy) {
        try (App app = new App(redis, "distlock.lua.timeout=60s", "bank.url=" + database.url(), Bank.class, tenancy)) {
            StockTemplate stock = app.stock();
            String item = UUID.randomUUID().toString();
            for (String tenant : List.of("north", "south")) {
                assertThat(finish(as(tenant, () -> {
                            stock.create(tenant + item, 3, StockOptions.segments(1));
                            new TransactionTemplate(app.get(PlatformTransactionManager.class))
                                    .execute(status -> stock.deduct(StockOrder.of(tenant + item, item, 1)));
                            return stock.remaining(tenant + item);
                        })))
                        .isEqualTo(2);
                assertThat(number("count(*) from " + tenant + ".distlock_stock_item"))
                        .isPositive();
            }

            assertThatThrownBy(() -> finish(as("south", () -> stock.remaining("north" + item))))
                    .hasMessageContaining("has its ledger");
        }
    }

    private static Future<Long> as(String tenant, Supplier<Long> work) {
        return inThread(() -> {
            TENANT.set(tenant);
            return work.get();
        });
    }

    private static Connection connect(Pool pool, String tenant) throws SQLException {
        Connection connection = pool.getConnection();
        if (connection.getMetaData().getURL().contains(":postgresql:")) {
            connection.setSchema(requireNonNullElse(tenant, "public"));
        } else {
            connection.setCatalog(requireNonNullElse(tenant, "bank"));
        }
        return connection;
    }

    static class ByDataSource {
        @Bean
        JdbcTransactionManager transactionManager(Pool pool) {
            return new JdbcTransactionManager(new DelegatingDataSource(pool) {
                @Override
                public Connection getConnection() throws SQLException {
                    return connect(pool, TENANT.get());
                }
            });
        }

        @Bean
        Bank.Ledger ledger(JdbcTransactionManager manager) {
            return Bank.ledgerIn(manager.getDataSource());
        }
    }

    static class ByHibernate extends Bank.OnJpa {
        @Bean
        @Override
        LocalContainerEntityManagerFactoryBean entityManagerFactory(Pool dataSource, Environment settings) {
            LocalContainerEntityManagerFactoryBean factory = super.entityManagerFactory(dataSource, settings);
            factory.setJpaPropertyMap(Map.of(
                    "hibernate.multi_tenant_connection_provider", new Connections(dataSource),
                    "hibernate.tenant_identifier_resolver", new Resolver()));
            return factory;
        }
    }

    private record Resolver() implements CurrentTenantIdentifierResolver<String> {
        @Override
        public String resolveCurrentTenantIdentifier() {
            return requireNonNull(TENANT.get(), "There is no tenant");
        }

        @Override
        public boolean validateExistingCurrentSessions() {
            return false;
        }
    }

    private record Connections(Pool pool) implements MultiTenantConnectionProvider<String> {
        @Override
        public Connection getAnyConnection() throws SQLException {
            return connect(pool, null);
        }

        @Override
        public void releaseAnyConnection(Connection connection) throws SQLException {
            connection.close();
        }

        @Override
        public Connection getConnection(String tenant) throws SQLException {
            return connect(pool, tenant);
        }

        @Override
        public void releaseConnection(String tenant, Connection connection) throws SQLException {
            connection.close();
        }

        @Override
        public boolean supportsAggressiveRelease() {
            return false;
        }

        @Override
        public boolean isUnwrappableAs(Class<?> type) {
            return false;
        }

        @Override
        public <T> T unwrap(Class<T> type) {
            throw new UnsupportedOperationException();
        }
    }
}
