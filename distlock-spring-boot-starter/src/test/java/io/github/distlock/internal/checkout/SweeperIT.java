package io.github.distlock.internal.checkout;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.redis.Slots;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.Timers;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.system.CapturedOutput;

/** The sweeper as an application runs it, on the real clock. */
class SweeperIT extends OnRedis {
    private static final Duration BRIEF = Duration.ofMillis(300);

    record Service(CheckoutTemplate checkout) {}

    @Test
    void runsOnlyInAnApplicationThatHasTheTemplateAndUntilItCloses() {
        Timers sweeps = new Timers(Sweeper.SWEEP);
        app(sweeps).stock().create("phone", 5, StockOptions.segments(2));
        assertThat(sweeps.isHolding()).isFalse();

        App user = app(sweeps, Service.class);
        assertThat(sweeps.isHolding()).isTrue();
        user.close();
        sweeps.fireHeld();
        assertThat(sweeps.isHolding()).isFalse();
        assertThat(redis.keys("distlock:checkout*")).isEmpty();
    }

    @Test
    void returnsTheCartsOfAnInstanceThatIsGoneAndCountsEachOnce() {
        App gone = app(new Timers(Sweeper.SWEEP));
        gone.stock().create("phone", 1000, StockOptions.segments(3).limitPerBuyer(2));
        inThreads(
                8,
                thread -> IntStream.range(0, 50)
                        .mapToObj(i -> thread + "-" + i)
                        .forEach(
                                id -> gone.checkout().reserve(Cart.of(id).by(id).add("phone", 2), ofSeconds(1))));
        gone.close();
        long scans = redis.calls("scan") + redis.calls("keys");

        MeterRegistry meters = new SimpleMeterRegistry();
        List<App> sweepers = List.of(app(), app());
        sweepers.forEach(app -> app.get(MeterBinder.class).bindTo(meters));
        sweepers.forEach(App::checkout);
        eventually(() -> assertThat(sweepers.get(0).stock().remaining("phone")).isEqualTo(1000));
        eventually(() -> assertThat(
                        meters.get("distlock.checkout.expiries").counter().count())
                .isEqualTo(400));
        assertThat(redis.calls("scan") + redis.calls("keys")).isEqualTo(scans);
        assertThat(redis.keys("*")).noneMatch(key -> key.endsWith(":buyers") || key.endsWith("}"));
    }

    @Test
    void ordersThatAreStuckOnAMasterThatIsDownHoldUpNoOther() {
        try (Cluster cluster = new Cluster(false);
                App seller = new App(cluster, new Timers(Sweeper.SWEEP));
                App sweeping = new App(cluster, "distlock.lua.timeout=10m")) {
            RedisProcess healthy = cluster.masterOf(Shop.record("0"));
            Function<String, RedisProcess> segmentOf =
                    name -> cluster.masterOf((String) healthy.call("HGET", "distlock:stock:item:" + name, "tags"));
            Function<Boolean, String> item = onHealthy -> Stream.generate(() -> "item" + UUID.randomUUID())
                    .filter(name -> cluster.masterOf("distlock:stock:item:" + name) == healthy)
                    .filter(name -> seller.stock().create(name, 100, StockOptions.segments(1)))
                    .filter(name -> onHealthy == (segmentOf.apply(name) == healthy))
                    .findFirst()
                    .orElseThrow();
            String stuck = item.apply(false);
            String free = item.apply(true);
            List<String> ids = IntStream.iterate(0, i -> i + 1)
                    .mapToObj(String::valueOf)
                    .filter(id -> Slots.of(Shop.record(id)) == Slots.of(Shop.record("0")))
                    .limit(100)
                    .toList();
            ids.forEach(id ->
                    seller.checkout().reserve(Cart.of(id).add(id.equals(ids.get(99)) ? free : stuck, 1), ofSeconds(2)));
            RedisProcess down = segmentOf.apply(stuck);
            down.freeze();

            sweeping.checkout();
            eventually(() -> assertThat(seller.stock().remaining(free)).isEqualTo(100));
            down.thaw();
            eventually(() -> assertThat(seller.stock().remaining(stuck)).isEqualTo(100));
        }
    }

    @Test
    void aDeductionThatArrivesAfterItsCancellationIsForgottenTakesNothing() {
        String[] brief = {"distlock.stock.order-ttl=1s", "distlock.lua.timeout=1s"};
        App direct = app(List.of(brief));
        direct.stock().create("phone", 5, StockOptions.segments(1));
        direct.checkout().reserve(Cart.of("loads the scripts").add("phone", 1), ofSeconds(1));
        Relay relay = relay();
        App late = app(relay, List.of(brief), new Timers(Sweeper.SWEEP, Timer.REQUEST_TIMEOUT));
        CompletableFuture<Boolean> held = new CompletableFuture<>();
        CompletableFuture<Boolean> arrives = new CompletableFuture<>();
        relay.loseRequests(request -> request.contains("#") && held.complete(true) && !arrives.join());
        Future<Throwable> call = inThread(() ->
                catchThrowable(() -> late.checkout().reserve(Cart.of("o").add("phone", 2), ofSeconds(1))));

        finish(held);
        direct.checkout().release("o");
        eventually(() -> assertThat(redis.keys("distlock:stock:*#*")).isEmpty());
        arrives.complete(true);
        assertThat(finish(call)).isInstanceOf(StoreUnavailableException.class);
        assertThat(direct.stock().remaining("phone")).isEqualTo(5);
    }

    @Test
    void warnsOnceOfAnOutageAndGoesOnAfterIt(CapturedOutput log) {
        Relay relay = relay();
        App direct = app(new Timers(Sweeper.SWEEP));
        direct.stock().create("phone", 5, StockOptions.segments(1));
        App sweeping = app(relay, "distlock.lua.timeout=200ms");
        relay.loseRequests(request -> request.contains("distlock:stock"));
        sweeping.checkout();
        direct.checkout().reserve(Cart.of("o").add("phone", 2), BRIEF);

        eventually(() -> assertThat(log).contains("Expired carts cannot be put back on sale"));
        assertThat(direct.stock().remaining("phone")).isEqualTo(3);
        relay.heal();
        eventually(() -> assertThat(direct.stock().remaining("phone")).isEqualTo(5));
        assertThat(log.getAll()).containsOnlyOnce("Expired carts");
    }
}
