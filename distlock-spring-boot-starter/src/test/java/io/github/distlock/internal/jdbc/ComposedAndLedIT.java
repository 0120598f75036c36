package io.github.distlock.internal.jdbc;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static java.lang.annotation.RetentionPolicy.RUNTIME;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LeaderElection;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import java.lang.annotation.Retention;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** The database's part in a composed annotation and in a leader's work. */
class ComposedAndLedIT extends OnRedis {

    @Retention(RUNTIME)
    @Idempotent(name = "pay", key = "#id", fingerprint = "#id", store = "jdbc")
    @DistributedLock(key = "'account'")
    @Transactional
    @interface Payment {}

    @EnableTransactionManagement
    static class Ledger {
        @Bean
        DataSource source() {
            return new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
        }

        @Bean
        JdbcTemplate jdbc(DataSource source) {
            return new JdbcTemplate(source);
        }

        @Bean
        JdbcTransactionManager transactions(DataSource source) {
            return new JdbcTransactionManager(source);
        }
    }

    static class Till {
        @Payment
        public void pay(String id, Runnable body) {
            body.run();
        }
    }

    @Test
    void aComposedRecordIsWrittenInsideTheMethodsFencedTransaction() {
        App app = app(Ledger.class, Till.class);
        List<List<Integer>> seen = new ArrayList<>();
        Runnable body = () -> seen.add(List.of(
                rows(app, "idempotency"), finish(inThread(() -> rows(app, "idempotency"))), rows(app, "fence")));
        app.get(Till.class).pay("a", body);
        app.awaitIdle();
        redis.call("FLUSHALL");
        app.get(Till.class).pay("a", body);
        assertThat(seen).as("records inside and outside, and fences").containsExactly(List.of(1, 0, 1));
    }

    @Test
    void aFencedLeadersTransactionRaisesItsRow() {
        App app = app(Ledger.class);
        CompletableFuture<Integer> fences = new CompletableFuture<>();
        app.get(LeaderElection.class)
                .lead(
                        LockOptions.key("office"),
                        lock -> fences.complete(new TransactionTemplate(app.get(JdbcTransactionManager.class))
                                .execute(status -> rows(app, "fence"))));
        assertThat(finish(fences)).isOne();
    }

    private static int rows(App app, String table) {
        return app.get(JdbcTemplate.class).queryForObject("select count(*) from distlock_" + table, Integer.class);
    }
}
