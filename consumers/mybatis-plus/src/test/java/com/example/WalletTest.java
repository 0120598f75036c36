package com.example;

import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.wall.WallFilter;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.StaleSnapshotException;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;

class WalletTest {
    private static final RedisProcess redis = new RedisProcess();
    private static final SqlServer database = SqlServer.mariadbWithUsers();
    private static final JdbcTemplate jdbc = database.jdbc();

    @BeforeEach
    void emptyDatabase() {
        jdbc.execute("drop database bank");
    }

    @AfterAll
    static void stopServers() {
        database.close();
        redis.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"debit", "pay", "pay with read committed"})
    void twoHundredPaymentsOnTwoInstancesDebitTwoHundred(String how) {
        try (var one = start();
                var other = start()) {
            inThreads(8, thread -> {
                var shop = thread % 2 == 0 ? one : other;
                for (int paid = 0; paid < 25; ) {
                    try {
                        switch (how) {
                            case "debit" -> shop.getBean(Wallets.class).debit(1, 1);
                            case "pay" -> shop.getBean(Payments.class).pay(1, 1);
                            default -> shop.getBean(Payments.class).payWithReadCommitted(1, 1);
                        }
                        paid++;
                    } catch (StaleSnapshotException e) {
                        assertThat(how).isEqualTo("pay");
                    } catch (LockBusyException | LockLostException | StoreUnavailableException tryAgain) {
                        Thread.onSpinWait();
                    }
                }
            });

            assertThat(one.getBean(DruidDataSource.class).getFilterClassNames()).contains(WallFilter.class.getName());
        }

        assertThat(jdbc.queryForObject("select balance from wallet", Long.class))
                .isEqualTo(800);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void flywayMigratesAnEmptyDatabaseBeforeTheTableIsCreated(boolean lazy) {
        start("--spring.main.lazy-initialization=" + lazy).close();

        assertThat(tables()).containsExactlyInAnyOrder("flyway_schema_history", "wallet", "distlock_fence");
    }

    /** As the tutorial does, but in a bean that has no mapper to make it wait for Flyway. */
    @Test
    void aConstructorCanCreateAnItemBeforeFlywayHasRun() {
        try (var shop = start("--spring.main.sources=" + Opening.class.getName())) {
            assertThat(shop.getBean(StockTemplate.class).remaining("ticket")).isEqualTo(100);
        }
        assertThat(tables()).contains("flyway_schema_history", "wallet", "distlock_stock_item");
    }

    static class Opening {
        Opening(StockTemplate stock) {
            assertThat(tables()).isEmpty();
            stock.create("ticket", 100, StockOptions.segments(1));
        }
    }

    @Test
    void aSaleIsExactBehindDruidsWallThoughRedisIsFlushed() {
        try (var one = start("--distlock.lua.timeout=60s");
                var other = start("--distlock.lua.timeout=60s")) {
            StockTemplate stock = one.getBean(StockTemplate.class);
            CheckoutTemplate checkout = one.getBean(CheckoutTemplate.class);
            stock.create("phone", 100, StockOptions.segments(1).limitPerBuyer(1));

            inThreads(8, thread -> {
                for (int buyer = 0; buyer < 30; buyer++) {
                    (thread % 2 == 0 ? one : other)
                            .getBean(Sale.class)
                            .buy(thread + "." + buyer, thread / 2 + "." + buyer);
                    if (thread == 0 && buyer == 10) {
                        redis.call("FLUSHALL");
                    }
                }
            });

            assertThat(jdbc.queryForObject("select balance from wallet", Long.class))
                    .isEqualTo(900);
            stock.add("phone", 1);
            checkout.reserve(Cart.of("cart").by("ann").add("phone", 1), Duration.ofMinutes(15));
            checkout.confirm("cart");
            assertThat(checkout.refund("cart", "refund", "phone", 1).lines()).containsEntry("phone", 0L);
            assertThat(stock.refund(StockOrder.of("phone", "none", 1).by("ann")))
                    .isFalse();
            assertThat(checkout.release("unknown").lines()).isEmpty();
            assertThat(stock.delete("phone")).isTrue();
        }
    }

    @Test
    void aDatabaseWithAHistoryGetsTheTableAndStillValidates() {
        start("--distlock.jdbc.enabled=false").close();
        assertThat(tables()).doesNotContain("distlock_fence");

        start().close();

        try (var shop = start()) {
            shop.getBean(Payments.class).pay(1, 1);
        }
        assertThat(jdbc.queryForList("select id from distlock_fence")).hasSize(1);
    }

    @Test
    void aUserWhoMayNotCreateTablesNeedsTheScriptAsAMigration(@TempDir Path migrations) throws Exception {
        jdbc.batchUpdate("create user shop", "grant select, insert, update, delete on bank.* to shop");
        String limited =
                "--spring.datasource.druid.url=jdbc:mariadb://127.0.0.1:" + database.port() + "/bank?user=shop";
        String script = "META-INF/distlock/jdbc/schema-mysql.sql";

        assertThatThrownBy(() -> start(limited))
                .hasStackTraceContaining("command denied")
                .hasStackTraceContaining(script)
                .hasStackTraceContaining("distlock.jdbc.enabled");

        Files.write(migrations.resolve("V2__distlock.sql"), new ClassPathResource(script).getContentAsByteArray());
        try (var shop = start(limited, "--spring.flyway.locations=classpath:db/migration,filesystem:" + migrations)) {
            shop.getBean(Payments.class).pay(1, 1);
        }
        assertThat(jdbc.queryForList("select id from distlock_fence")).hasSize(1);
    }

    private static ConfigurableApplicationContext start(String... settings) {
        Stream<String> servers = Stream.of(
                "--redis.address=" + redis.address(),
                "--spring.datasource.url=" + database.url(),
                "--spring.datasource.username=root");
        return SpringApplication.run(
                Shop.class, Stream.concat(servers, Stream.of(settings)).toArray(String[]::new));
    }

    private static List<String> tables() {
        return jdbc.queryForList("show tables", String.class);
    }
}
