package io.github.distlock.autoconfigure;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.inThread;
import static java.time.Duration.ofSeconds;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.observability.DistlockEndpoint;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LeaderElection;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaScriptException;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Timers;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import io.micrometer.tracing.test.simple.SimpleSpan;
import io.micrometer.tracing.test.simple.SimpleTracer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.redisson.api.RedissonClient;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.health.contributor.CompositeHealthContributor;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.test.system.CapturedOutput;

class OperationsIT extends OnRedis {
    @Test
    void reportsWaitsHoldsScriptsLossesAndRollbacksWithNoKeyInATag() {
        MeterRegistry meters = new SimpleMeterRegistry();
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler(new DefaultMeterObservationHandler(meters));
        App app = app(Shop.class, App.bean(ObservationRegistry.class, observations));
        app.get(MeterBinder.class).bindTo(meters);
        Shop shop = app.get(Shop.class);

        shop.locked("private", () -> {
            assertThat(meters.get("distlock.lock.holders").gauge().value()).isOne();
            assertThat(observations.getCurrentObservation().getContextView().getName())
                    .isEqualTo("distlock.lock.hold");
            assertThat(app.locks().tryAcquire(LockOptions.key("private").waitTime(Duration.ZERO)))
                    .isEmpty();
        });
        assertThatThrownBy(() -> shop.locked("private", () -> redis.call("DEL", "lock:private")))
                .isInstanceOf(LockLostException.class);
        assertThatThrownBy(shop::script).isInstanceOf(LuaScriptException.class);

        String method = "OperationsIT.Shop.locked";
        eventually(() -> assertThat(meters.get("distlock.lock.wait")
                        .tags("method", method, "store", "redis", "outcome", "acquired")
                        .timer()
                        .count())
                .isEqualTo(2));
        eventually(() -> assertThat(meters.get("distlock.lock.wait")
                        .tags("method", "template", "outcome", "busy")
                        .timer()
                        .count())
                .isOne());
        assertThat(meters.get("distlock.lock.hold").timers())
                .extracting(timer -> timer.getId().getTag("outcome"))
                .containsExactlyInAnyOrder("released", "lost");
        assertThat(meters.get("distlock.script").tag("outcome", "error").timer().count())
                .isOne();
        eventually(() -> assertThat(meters.get("distlock.lock.losses")
                        .tag("method", method)
                        .counter()
                        .count())
                .isOne());
        eventually(() -> assertThat(
                        meters.get("distlock.script.rollbacks").counter().count())
                .isOne());
        assertThat(meters.getMeters())
                .noneMatch(meter -> meter.getId().toString().contains("private"));
    }

    @Test
    void reportsEachCheckoutCallWithItsOutcome() {
        MeterRegistry meters = new SimpleMeterRegistry();
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler(new DefaultMeterObservationHandler(meters));
        App app = app(App.bean(ObservationRegistry.class, observations));
        app.stock().create("phone", 1, StockOptions.segments(1));

        Stream.of("a", "b").forEach(id -> app.checkout().reserve(Cart.of(id).add("phone", 1), ofSeconds(60)));
        Stream.of("a", "c").forEach(app.checkout()::confirm);
        assertThatThrownBy(() -> app.checkout().refund("a", "r", "phone", 2))
                .isInstanceOf(IllegalArgumentException.class);

        assertThat(meters.get("distlock.checkout").timers())
                .extracting(timer ->
                        timer.getId().getTag("method") + " " + timer.getId().getTag("outcome"))
                .containsExactlyInAnyOrder(
                        "reserve reserved",
                        "reserve sold_out",
                        "confirm confirmed",
                        "confirm not_found",
                        "refund error");
    }

    @Test
    void theWaitAndTheHoldAreSpansOfTheCallerAndAScriptIsASpanOfTheHold() {
        SimpleTracer tracer = new SimpleTracer();
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler(new DefaultTracingObservationHandler(tracer));
        App app = app(Shop.class, App.bean(ObservationRegistry.class, observations));
        Observation.createNotStarted("request", observations)
                .observe(() -> app.get(Shop.class)
                        .locked("private", () -> app.lua().execute(LuaCall.source("return 1"), int.class)));

        Map<String, String> names =
                tracer.getSpans().stream().collect(toMap(SimpleSpan::getSpanId, SimpleSpan::getName));
        assertThat(tracer.getSpans())
                .extracting(span -> names.get(span.getParentId()) + " > " + span.getName())
                .containsExactlyInAnyOrder(
                        "null > request",
                        "request > distlock.lock.wait",
                        "request > distlock.lock.hold",
                        "distlock.lock.hold > distlock.script");
        assertThat(tracer.getSpans())
                .noneMatch(span -> span.getTags().toString().contains("private"));
    }

    @Test
    void theEndpointListsHeldLocksWithTheirThreadAndWaiters() {
        App app = app(Shop.class);
        app.get(Shop.class).locked("k", () -> {
            inThread(() -> app.locks().acquire(LockOptions.key("k").waitTime(ofSeconds(60))));
            app.awaitWaiters(1);
            assertThat(app.get(DistlockEndpoint.class).locks().get("locks"))
                    .extracting("key", "thread", "waiters")
                    .containsExactly(org.assertj.core.groups.Tuple.tuple(
                            "k", Thread.currentThread().getName(), 1));
        });
    }

    @Test
    void theEndpointGivesEachLocksAgeOldestFirst() {
        Timers timers = new Timers(Timer.REQUEST_TIMEOUT);
        timers.stopClockAt(Duration.ZERO);
        App app = app(timers);
        app.locks().acquire(LockOptions.key("old"));
        timers.stopClockAt(ofSeconds(1));
        app.locks().acquire(LockOptions.key("new"));
        timers.stopClockAt(ofSeconds(3));
        assertThat(app.get(DistlockEndpoint.class).locks().get("locks"))
                .map(lock -> lock.key() + " " + lock.ageMillis())
                .containsExactly("old 3000", "new 2000");
    }

    @Test
    void theEndpointFindsAnotherInstancesHolderAndFreesItOnlyWhenAllowed() {
        LockHandle stuck = app("distlock.instance-name=orders-1").locks().acquire(LockOptions.key("a/b"));
        DistlockEndpoint readOnly = app().get(DistlockEndpoint.class);
        DistlockEndpoint allowed = app("distlock.endpoint.allow-release=true").get(DistlockEndpoint.class);
        Map<?, ?> holder = (Map<?, ?>)
                ((List<?>) readOnly.holders("redis", "a/b").getBody().get("holders")).get(0);
        String owner = (String) holder.get("owner");
        assertThat(holder.get("instance")).isEqualTo("orders-1");
        assertThat(Instant.parse((String) holder.get("since"))).isBeforeOrEqualTo(Instant.now());

        assertError(readOnly.release("redis", "a/b", owner), 403, "distlock.endpoint.allow-release");
        assertError(allowed.release("redis", "a/b", " "), 400, "owner");
        assertError(allowed.holders("radis", "a/b"), 400, "there is no store 'radis'");
        stuck.extend(ofSeconds(1));
        assertThat(allowed.release("redis", "a/b", owner).getBody()).isEqualTo(Map.of("released", true));
        assertThat(allowed.release("redis", "a/b", owner).getBody()).isEqualTo(Map.of("released", false));
        redis.freeze();
        assertError(allowed.holders("redis", "a/b"), 503, "Redis");
    }

    @Test
    void healthFollowsEachStoreThatIsInUse() {
        App app = app("distlock.zookeeper.connect-string=" + relay().address());
        Function<String, String> status = store -> ((HealthIndicator)
                        app.get(CompositeHealthContributor.class).getContributor(store))
                .health()
                .getStatus()
                .getCode();
        assertThat(Stream.of("redis", "zookeeper").map(status)).containsExactly("UP", "UNKNOWN");
        redis.freeze();
        assertThat(status.apply("redis")).isEqualTo("DOWN");
    }

    @Test
    void whenDisabledThereIsNoClientLocksAreSkippedAndScriptsFail(CapturedOutput log) {
        App app = app(Shop.class, "distlock.enabled=false");
        assertThat(app.context().getBeanNamesForType(RedissonClient.class)).isEmpty();
        assertThat(log).contains("methods run unlocked");
        AtomicBoolean ranUnlocked = new AtomicBoolean();
        app.get(Shop.class).locked("k", () -> ranUnlocked.set(LockContext.find().isEmpty()));
        assertThat(ranUnlocked).isTrue();
        assertThatThrownBy(app.get(Shop.class)::script).hasMessageContaining("distlock.enabled is false");
        assertThatThrownBy(() -> app.admin().holders(LockOptions.key("k")))
                .hasMessageContaining("distlock.enabled is false");
        assertThat(app.get(LeaderElection.class)
                        .lead(LockOptions.key("k"), lock -> {})
                        .isLeader())
                .isFalse();
        assertThatThrownBy(() -> app.stock().remaining("item")).hasMessageContaining("distlock.enabled is false");
        assertThatThrownBy(() -> app.checkout().status("o")).hasMessageContaining("distlock.enabled is false");
        assertThatThrownBy(() -> app.get(StockAdmin.class).adjust("item", 1, "r"))
                .hasMessageContaining("distlock.enabled is false");
        assertThatThrownBy(() -> app.get(IdempotencyTemplate.class).forget(IdempotencyOptions.of("pay", "a")))
                .hasMessageContaining("distlock.enabled is false");
    }

    private static void assertError(WebEndpointResponse<Map<String, ?>> response, int status, String words) {
        assertThat(response.getStatus()).isEqualTo(status);
        assertThat((String) response.getBody().get("error")).contains(words);
    }

    static class Shop {
        @DistributedLock(key = "#key")
        void locked(String key, Runnable body) {
            body.run();
        }

        @AtomicLua(source = "error('no')")
        void script() {
            throw new UnsupportedOperationException();
        }
    }
}
