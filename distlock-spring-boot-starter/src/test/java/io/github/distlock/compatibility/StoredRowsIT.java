package io.github.distlock.compatibility;

import static io.github.distlock.compatibility.FixtureWriter.inTable;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;

import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.idempotency.RequestMismatchException;
import io.github.distlock.idempotency.ResultUnavailableException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.SqlServer;
import java.math.BigDecimal;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.io.FileSystemResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.transaction.support.TransactionTemplate;

/** Today's code carries on with the tables of format 2, and the rows that {@link FixtureWriter} left there. Redis is empty. */
class StoredRowsIT extends OnRedis {
    @ParameterizedTest
    @ValueSource(strings = {"h2", "postgresql", "mysql"})
    void opensWhole(String dialect) throws Exception {
        JdbcTemplate jdbc = closing(
                        switch (dialect) {
                            case "h2" -> SqlServer.h2();
                            case "postgresql" -> SqlServer.postgres();
                            default -> SqlServer.mariadb();
                        })
                .jdbc();
        new ResourceDatabasePopulator(new FileSystemResource(new Fixture(2, "schema-" + dialect + ".sql").file()))
                .execute(jdbc.getDataSource());
        new Fixture(2, "distlock_fence").loadRows(jdbc);
        new Fixture(2, "distlock_idempotency").loadRows(jdbc);
        DataSourceTransactionManager manager = new DataSourceTransactionManager(jdbc.getDataSource());
        App app = app(App.bean(DataSourceTransactionManager.class, manager));
        IdempotencyTemplate once = app.get(IdempotencyTemplate.class);

        assertThatThrownBy(() ->
                        once.execute(inTable("receipt").fingerprint("other"), Payments.Receipt.class, () -> fail()))
                .isInstanceOf(RequestMismatchException.class);
        assertThat(once.execute(inTable("receipt"), Payments.Receipt.class, () -> fail()))
                .isEqualTo(new Payments.Receipt("0.1", new BigDecimal("19.90")));
        assertThat(once.execute(inTable("stamp"), Payments.Stamp.class, () -> fail()))
                .hasToString("Stamp[runner=0.1, at=2026-01-01T08:00+08:00]");
        assertThatThrownBy(() -> once.execute(inTable("oversize"), String.class, () -> fail()))
                .isInstanceOf(ResultUnavailableException.class);

        // The counter survives in Redis, so that this holds on a machine whose clock is behind the recording's.
        long stored = jdbc.queryForObject("select token from distlock_fence", long.class);
        redis.call("SET", "distlock:token", stored / 1024);
        long token = app.locks()
                .execute(
                        LockOptions.key("account").fenced(true),
                        lock -> new TransactionTemplate(manager).execute(status -> lock.fencingToken()));
        assertThat(token).isGreaterThan(stored);
        assertThat(jdbc.queryForList("select token from distlock_fence", long.class))
                .containsExactly(token);
    }
}
