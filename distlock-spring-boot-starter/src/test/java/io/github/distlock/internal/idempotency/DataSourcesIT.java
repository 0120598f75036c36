package io.github.distlock.internal.idempotency;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.idempotency.ResultUnavailableException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Pool;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.IntSupplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** Records behind data sources that wrap or route, after Redis has forgotten them. */
class DataSourcesIT extends OnRedis {
    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    @EnableTransactionManagement(proxyTargetClass = true)
    static class Service {
        @Idempotent(name = "pay", key = "#key", fingerprint = "#key")
        @Transactional
        public int declared(String key, IntSupplier work) {
            return work.getAsInt();
        }

        @Idempotent(name = "pay", key = "#key", fingerprint = "#key")
        public int bare(String key, IntSupplier work) {
            return work.getAsInt();
        }

        @Idempotent(name = "pay", key = "#key", fingerprint = "#key")
        @Transactional(readOnly = true)
        public int reading(String key, IntSupplier work) {
            return work.getAsInt();
        }
    }

    private App app;
    private Service service;

    @AfterEach
    void leaveTenant() {
        TENANT.remove();
    }

    @Test
    void aLazyRoutingSourceAnswersARepeatFromItsTable() {
        DataSource source = new LazyConnectionDataSourceProxy(routing(pool(2), pool(2)));
        Database.Counter rows = Database.counterIn(source);
        start(source);
        service.declared("a", rows::increment);
        forgetWhenIdle(app);

        assertThat(service.declared("a", rows::increment)).isOne();
        assertThat(redis.call("HGET", "distlock:idempotent:pay:a", "state")).isEqualTo("done");
    }

    @Test
    void aBodyThatChoosesItsTenantWritesThereAndDoesNotRunAgain() {
        Pool north = pool(2);
        DataSource source = new LazyConnectionDataSourceProxy(routing(pool(2), north));
        Database.Counter inNorth = Database.counterIn(north);
        Database.Counter rows = Database.counterIn(source);
        start(source);
        IntSupplier pay = () -> {
            TENANT.set("north");
            return rows.increment();
        };
        service.declared("own", pay);
        leaveTenant();
        service.bare(
                "begun",
                () -> new TransactionTemplate(app.get(JdbcTransactionManager.class)).execute(status -> pay.getAsInt()));
        leaveTenant();
        forgetWhenIdle(app);

        assertThat(service.bare("own", () -> 0)).isOne();
        assertThat(service.bare("begun", () -> 0)).isEqualTo(2).isEqualTo(inNorth.read());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCommitOnAnotherRouteIsWorkAndOneOnTheSameIsAnAudit(boolean lazy) {
        DataSource routing = routing(pool(3), pool(2));
        DataSource source = lazy ? new LazyConnectionDataSourceProxy(routing) : routing;
        start(source);
        JdbcTemplate jdbc = new JdbcTemplate(source);
        TransactionTemplate apart = new TransactionTemplate(app.get(JdbcTransactionManager.class));
        apart.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        for (String route : List.of("north", "home")) {
            assertThatThrownBy(() -> service.declared(route, () -> {
                        TENANT.set(route);
                        apart.executeWithoutResult(status -> jdbc.execute("select 1"));
                        leaveTenant();
                        throw new IllegalStateException("declined");
                    }))
                    .hasMessage("declined");
        }
        forgetWhenIdle(app);

        assertThatThrownBy(() -> service.declared("north", () -> 2)).isInstanceOf(ResultUnavailableException.class);
        assertThat(service.declared("home", () -> 2)).isEqualTo(2);
    }

    @Test
    void aJoinedTransactionKeepsTheRouteOnWhichItBegan() {
        start(routing(pool(3), pool(2)));
        TransactionTemplate caller = new TransactionTemplate(app.get(JdbcTransactionManager.class));
        TransactionTemplate apart = new TransactionTemplate(app.get(JdbcTransactionManager.class));
        apart.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);

        caller.executeWithoutResult(status -> {
            TENANT.set("north");
            service.declared("a", () -> apart.execute(inner -> 1));
            status.setRollbackOnly();
        });

        assertThatThrownBy(() -> service.declared("a", () -> 2)).isInstanceOf(ResultUnavailableException.class);
    }

    @Test
    void aCallerThatHoldsTheOnlyConnectionOfAWrappedPoolDoesNotWaitForAnother() {
        start(new DelegatingDataSource(pool(1)));
        service.reading("a", () -> 1);
        forgetWhenIdle(app);

        assertThat(service.reading("a", () -> 2)).isOne();
    }

    private void start(DataSource source) {
        app = app(
                App.NO_DATA_LOSS,
                App.bean(JdbcTransactionManager.class, new JdbcTransactionManager(source)),
                Service.class);
        service = app.get(Service.class);
    }

    private Pool pool(int size) {
        return closing(new Pool("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1", size, true));
    }

    private static DataSource routing(DataSource byDefault, DataSource north) {
        AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
                return TENANT.get();
            }
        };
        routing.setDefaultTargetDataSource(byDefault);
        routing.setTargetDataSources(Map.of("north", north));
        routing.afterPropertiesSet();
        return routing;
    }
}
