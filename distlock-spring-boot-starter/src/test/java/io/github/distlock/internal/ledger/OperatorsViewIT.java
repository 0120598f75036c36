package io.github.distlock.internal.ledger;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.internal.observability.DistlockEndpoint;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockSnapshot;
import io.github.distlock.stock.UnknownItemException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.SqlServer;
import io.github.distlock.testing.Timers;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.system.CapturedOutput;

/** The meters, the log and the endpoint of a sale. */
class OperatorsViewIT extends OnRedis {
    private static final StockOptions ONE = StockOptions.segments(1);

    private MeterRegistry meters;
    private SqlServer database;
    private Till till;

    @BeforeEach
    void open() {
        meters = new SimpleMeterRegistry();
        database = closing(SqlServer.h2());
        till = instance();
    }

    @Test
    void ordersAreCountedByOutcome() {
        till.stock.create("phone", 1, ONE);
        Stream.of("a", "a", "b", "c").forEach(id -> till.stock.deduct(order(id)));
        Stream.of("a", "a").forEach(id -> till.stock.refund(order(id)));
        assertThatThrownBy(() -> till.stock.deduct(StockOrder.of("none", "a", 1)))
                .isInstanceOf(UnknownItemException.class);

        assertThat(meters.get("distlock.stock").tag("store", "jdbc").timers())
                .map(timer ->
                        timer.getId().getTag("method") + " " + timer.getId().getTag("outcome") + " " + timer.count())
                .containsExactlyInAnyOrder(
                        "deduct deducted 1",
                        "deduct already_deducted 1",
                        "deduct sold_out 2",
                        "deduct error 1",
                        "refund refunded 1",
                        "refund nothing_to_refund 1");
    }

    @Test
    void aLostItemIsOneRebuildHoweverManyNoticeAndANewOneIsNone(CapturedOutput log) {
        Till other = instance();
        app().stock().create("adopted", 1, ONE);
        till.stock.remaining("adopted");
        till.admin.restore("restored", 1, ONE, List.of());
        till.commit(() -> till.stock.create("phone", 100, ONE)
                && till.stock.deduct(order("first")).isSuccess());
        inThreads(8, thread -> (thread % 2 == 0 ? till : other).stock.deduct(order("a" + thread)));
        other.stock.delete("restored");
        assertThat(log).doesNotContain("Rebuilding");
        Stream.of(till, other).forEach(each -> each.admin.snapshot("phone"));

        redis.call("FLUSHALL");
        inThreads(8, thread -> (thread % 2 == 0 ? till : other).stock.deduct(order("b" + thread)));

        assertThat(log.getAll())
                .containsOnlyOnce("Rebuilding 'phone' in Redis from the ledger, because Redis has lost it");
        awaitCounts(1, 0);
    }

    @Test
    void aSnapshotIsARebuildAndADisagreement(CapturedOutput log) {
        till.stock.create("phone", 5, ONE);
        redis.call("SAVE");
        till.stock.deduct(order("a"));
        till.admin.snapshot("phone");

        redis.crashToSnapshot();

        assertThat(till.admin.snapshot("phone")).isEqualTo(new StockSnapshot(5, 4, 0, 1));
        assertThat(log).contains("'phone'", "Redis has gone back to an older state");
        awaitCounts(1, 1);
    }

    @Test
    void aDatabaseThatIsBehindRedisIsToo(CapturedOutput log) {
        till.stock.create("phone", 5, ONE);
        redis.call("HINCRBY", redis.keys("distlock:mirror:*}").get(0), "q3", 1);

        assertThat(till.admin.snapshot("phone").available()).isEqualTo(5);

        assertThat(log).contains("the database has lost entries");
        awaitCounts(1, 1);
    }

    @Test
    void aSaleThatRedisAllowsAndTheDatabaseRefusesIsADisagreement() {
        till.stock.create("phone", 5, ONE.limitPerBuyer(1));
        till.stock.deduct(order("a").by("ann"));
        till.admin.snapshot("phone");
        String mirror = redis.keys("distlock:mirror:*}").get(0);
        redis.list("HKEYS", mirror).stream()
                .filter(field -> field.toString().startsWith("b"))
                .forEach(field -> redis.call("HDEL", mirror, field));

        assertThat(till.stock.deduct(order("b").by("ann"))).isEqualTo(DeductResult.LIMIT_REACHED);

        awaitCounts(0, 1);
    }

    @Test
    void theEndpointShowsAnItemsBooks() {
        till.stock.create("a/b", 5, ONE);
        till.checkout.reserve(Cart.of("o").add("a/b", 2), Duration.ofMinutes(15));
        DistlockEndpoint endpoint = till.app.get(DistlockEndpoint.class);

        assertThat(endpoint.holders("stock", "a/b").getBody())
                .hasToString("{snapshot={total=5, available=3, held=2, sold=0}}");
        assertThat(Stream.of("none", " ")
                        .map(item -> endpoint.holders("stock", item).getStatus()))
                .containsExactly(404, 400);
    }

    @Test
    void withNoLedgerThereAreNoBooks() {
        App alone = app();
        alone.stock().create("phone", 1, ONE);
        StockAdmin admin = alone.get(StockAdmin.class);

        Stream.<ThrowableAssert.ThrowingCallable>of(
                        () -> admin.items(null, 1),
                        () -> admin.snapshot("phone"),
                        () -> admin.movements("phone", null, 1))
                .forEach(
                        call -> assertThatThrownBy(call).hasMessageContainingAll("needs the stock ledger", "database"));
    }

    /** Nothing follows in the background, so each incident has one finder. */
    private Till instance() {
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler(new DefaultMeterObservationHandler(meters));
        Till instance = closing(new Till(
                database.url(),
                redis,
                Mall.PATIENT,
                new Timers(Followers.FOLLOW),
                App.bean(ObservationRegistry.class, observations)));
        instance.app.get(MeterBinder.class).bindTo(meters);
        return instance;
    }

    private void awaitCounts(double rebuilds, double disagreements) {
        eventually(() -> assertThat(Stream.of("rebuilds", "disagreements")
                        .map(name -> meters.counter("distlock.stock." + name, "method", "template", "store", "jdbc")
                                .count()))
                .containsExactly(rebuilds, disagreements));
    }

    private static StockOrder order(String id) {
        return StockOrder.of("phone", id, 1);
    }
}
