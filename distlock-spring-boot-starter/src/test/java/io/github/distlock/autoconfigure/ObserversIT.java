package io.github.distlock.autoconfigure;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaScriptException;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.Locked;
import io.github.distlock.testing.OnRedis;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** The application's observers cannot fail a call, leak a lock or hold up a thread that does I/O. */
class ObserversIT extends OnRedis {
    private static final LuaCall ONE = LuaCall.source("return 1");

    @Test
    void aFilterThatReadsTheRequestSeesItAndThePaymentIsMadeOnce(CapturedOutput log) {
        MeterRegistry meters = new SimpleMeterRegistry();
        ObservationRegistry observations = readingTheRequest(meters);
        App app = start(observations);
        RequestContextHolder.setRequestAttributes(new ServletRequestAttributes(new MockHttpServletRequest()));
        closing(RequestContextHolder::resetRequestAttributes);

        assertThat(List.of(
                        app.get(Payments.class).pay("a"),
                        app.get(Payments.class).pay("a")))
                .containsOnly(1);
        app.lua().execute(ONE, int.class);

        assertThat(meters.get("distlock.lock.hold").timers().stream()
                        .mapToLong(timer -> timer.count())
                        .sum())
                .isEqualTo(2);
        assertThat(meters.get("distlock.script").timer().count()).isOne();
        assertThat(meters.find("distlock.lock.wait.active").longTaskTimers())
                .allMatch(timer -> timer.activeTasks() == 0);
        assertThat(log).doesNotContain("has thrown");
    }

    @ParameterizedTest
    @ValueSource(strings = {"supportsContext", "onStart", "onScopeOpened", "onScopeClosed", "onStop"})
    void aHandlerThatThrowsChangesNoOutcome(String step, CapturedOutput log) {
        ObservationRegistry observations = observing(called -> {
            if (called.equals(step)) {
                throw new NoClassDefFoundError("the observer's");
            }
        });
        App app = start(observations);
        assertThat(List.of(
                        app.get(Payments.class).pay("a"),
                        app.get(Payments.class).pay("a")))
                .containsOnly(1);
        assertThat(finish(app.get(Locked.class).future(() -> completedFuture(1))))
                .isOne();
        assertThat(finish(app.lua().executeAsync(ONE, int.class))).isOne();
        app.stock().create("phone", 1, StockOptions.segments(1));
        assertThat(app.checkout()
                        .reserve(Cart.of("a").add("phone", 1), Duration.ofMinutes(1))
                        .status())
                .isEqualTo(OrderStatus.RESERVED);
        eventually(() -> assertThat(redis.keys("lock:*")).isEmpty());
        assertThat(log.getAll()).containsOnlyOnce("has thrown");
        assertThat(observations.getCurrentObservationScope()).isNull();
    }

    @Test
    void aFilterThatThrowsLeavesNoCallActive() {
        MeterRegistry meters = new SimpleMeterRegistry();
        ObservationRegistry observations = readingTheRequest(meters);

        finish(start(observations).lua().executeAsync(ONE, int.class));

        eventually(() -> assertThat(
                        meters.get("distlock.script.active").longTaskTimer().activeTasks())
                .isZero());
    }

    @Test
    void aMeterFilterThatThrowsChangesNoOutcome() {
        App app = start(ObservationRegistry.NOOP);
        MeterRegistry meters = new SimpleMeterRegistry();
        meters.config().meterFilter(new MeterFilter() {
            @Override
            public Meter.Id map(Meter.Id id) {
                assertThat(id.getType()).isEqualTo(Meter.Type.GAUGE);
                return id;
            }
        });
        app.get(MeterBinder.class).bindTo(meters);
        assertThatThrownBy(() -> app.get(Locked.class).run(() -> redis.call("DEL", "lock:k")))
                .isInstanceOf(LockLostException.class);
        assertThatThrownBy(() -> app.lua().execute(LuaCall.source("error('no')"), int.class))
                .isInstanceOf(LuaScriptException.class);
    }

    @Test
    void aHandlerThatBlocksOnOtherThreadsHoldsUpNoCall() {
        Thread caller = Thread.currentThread();
        CompletableFuture<Boolean> thaw = new CompletableFuture<>();
        App app = start(observing(called -> {
            if (!Thread.currentThread().equals(caller)) {
                thaw.join();
            }
        }));
        closing(() -> thaw.complete(true));
        for (int i = 0; i < 10; i++) {
            assertThat(finish(app.lua().executeAsync(ONE, int.class))).isOne();
            assertThat(finish(app.get(Locked.class).future(() -> CompletableFuture.supplyAsync(() -> 1))))
                    .isOne();
            app.locks().acquire(LockOptions.key("k")).close();
        }
    }

    private App start(ObservationRegistry observations) {
        return app(Database.class, Payments.class, Locked.class, App.bean(ObservationRegistry.class, observations));
    }

    private static ObservationRegistry readingTheRequest(MeterRegistry meters) {
        ObservationRegistry observations = ObservationRegistry.create();
        observations
                .observationConfig()
                .observationHandler(new DefaultMeterObservationHandler(meters))
                .observationFilter(context -> context.put("request", RequestContextHolder.currentRequestAttributes()));
        return observations;
    }

    /** Tells the step the name of each method of a handler that is called. */
    @SuppressWarnings("unchecked")
    private static ObservationRegistry observing(Consumer<String> step) {
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler((ObservationHandler<Observation.Context>)
                Proxy.newProxyInstance(
                        ObserversIT.class.getClassLoader(),
                        new Class<?>[] {ObservationHandler.class},
                        (proxy, method, args) -> {
                            step.accept(method.getName());
                            return true;
                        }));
        return observations;
    }

    static class Payments {
        private final Database.Counter counter;

        Payments(Database.Counter counter) {
            this.counter = counter;
        }

        @Idempotent(name = "pay", key = "#id")
        @DistributedLock(key = "'account'")
        @Transactional
        public int pay(String id) {
            return counter.increment();
        }
    }
}
