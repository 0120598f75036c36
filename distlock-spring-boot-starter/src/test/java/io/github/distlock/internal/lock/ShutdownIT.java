package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.holdsFor;
import static io.github.distlock.testing.Conditions.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.lock.LockAnnotationIT.Shop;
import io.github.distlock.internal.lock.engine.LockLifecycle;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Conditions;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Timers;
import io.micrometer.observation.ObservationRegistry;
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.context.Lifecycle;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

class ShutdownIT extends OnRedis {
    @Test
    void atShutdownHoldersFinishDrainingRequestsLockAndTheClientClosesLast() {
        App app = app(Shop.class, Draining.class, "distlock.lock.shutdown-timeout=60s");
        Draining draining = app.get(Draining.class);
        LockLifecycle lifecycle = app.get(LockLifecycle.class);
        List<Future<?>> closing = new ArrayList<>();
        app.get(Shop.class).order(1, () -> {
            closing.add(CompletableFuture.runAsync(app::close));
            eventually(() -> assertThat(draining.results).containsExactly("cancelled"));
            LockContext.current().extend(ofSeconds(1));
            assertThat(lifecycle.isRunning()).isTrue();
        });
        finish(closing.get(0));
        assertThat(draining.results).containsExactly("cancelled", "cancelled");
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void aHolderThatOutstaysTheShutdownIsToldAndItsLockRunsOut() {
        App app = app();
        LockHandle handle = app.locks().acquire(LockOptions.key("k"));
        app.close();
        assertThat(handle.isHeld()).isFalse();
        assertThat((Long) redis.call("PTTL", "lock:k")).isPositive();
    }

    @Test
    void aHolderAndTheWaiterAfterItStillHaveSpringDataAndTheExecutors() throws Exception {
        App app = app(
                Tools.class,
                Draining.class,
                Shop.class,
                "distlock.lock.shutdown-timeout=60s",
                "distlock.lock.handoff-window=0");
        Draining draining = app.get(Draining.class);
        StringRedisTemplate data = app.get(StringRedisTemplate.class);
        ThreadPoolTaskExecutor executor = app.get(ThreadPoolTaskExecutor.class);
        Conditions.Step work =
                () -> finish(executor.submit(() -> data.opsForValue().set("written", "yes")));
        LockOptions key = LockOptions.key("k").waitTime(ofSeconds(60));
        LockHandle first = app.locks().acquire(key);
        LockTemplate locks = app.locks();
        Future<LockHandle> second = inThread(() -> locks.acquire(key));
        app.awaitWaiters(1);
        Future<?> closing = CompletableFuture.runAsync(app::close);
        eventually(() -> assertThat(draining.results).isNotEmpty());
        holdsFor(ofMillis(500), work);
        first.close();
        try (LockHandle next = finish(second)) {
            holdsFor(ofMillis(500), work);
            assertThat(next.isHeld()).isTrue();
        }
        finish(closing);
        assertThat(redis.keys("*t*")).containsExactly("distlock:token", "written");
    }

    @Test
    void aHolderThatBeginsLateInTheShutdownFinishesToo() throws Exception {
        App app = app(Late.class, "distlock.lock.shutdown-timeout=60s");
        Late late = app.get(Late.class);
        Future<?> closing = CompletableFuture.runAsync(app::close);
        try (LockHandle handle = finish(late.handle)) {
            holdsFor(ofMillis(500), () -> assertThat(handle.isHeld()).isTrue());
        }
        finish(closing);
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void theLateWaitIsForANewHolderOfAKeyButNotForOneThatHasHadItsTime() throws Exception {
        Timers timers = new Timers();
        App app = app(timers, "distlock.lock.shutdown-timeout=1s");
        LockLifecycle lifecycle = app.get(LockLifecycle.class);
        LockHandle overdue = app.locks().acquire(LockOptions.key("k"));
        lifecycle.early().stop();
        timers.stopClockAt(Duration.ofNanos(timers.now()));
        finish(CompletableFuture.runAsync(lifecycle::stop));
        overdue.close();
        LockHandle next = app.locks().acquire(LockOptions.key("k"));
        Future<?> late = CompletableFuture.runAsync(lifecycle::stop);
        holdsFor(ofMillis(300), () -> assertThat(late).isNotDone());
        next.close();
        finish(late);
    }

    @Test
    void aLazyApplicationFindsTheTemplatesFromADestroyMethod() {
        App.Setup lazy =
                context -> context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor());
        App app = app(lazy, LateUser.class);
        LateUser user = app.get(LateUser.class);
        app.close();
        assertThat(user.answers()).containsExactly(7L);
    }

    record LateUser(ObjectProvider<LockTemplate> locks, ObjectProvider<LuaTemplate> lua, List<Long> answers)
            implements DisposableBean {
        @Autowired
        LateUser(ObjectProvider<LockTemplate> locks, ObjectProvider<LuaTemplate> lua) {
            this(locks, lua, new ArrayList<>());
        }

        @Override
        public void destroy() {
            locks.getObject()
                    .run(
                            LockOptions.key("k"),
                            lock -> answers.add(lua.getObject().execute(LuaCall.source("return 7"), Long.class)));
        }
    }

    @Test
    void aLazyApplicationLocksWhenItsFirstCallComesFromADestroyMethod() {
        App.Setup lazy = context -> {
            context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor());
            context.registerBean(ObservationRegistry.class, ObservationRegistry::create);
        };
        App app = app(lazy, Shop.class, Farewell.class);
        Farewell farewell = app.get(Farewell.class);
        app.close();
        assertThat(farewell.keys).containsExactly("sku:1");
    }

    static class Farewell {
        private final Shop shop;
        List<String> keys;

        Farewell(Shop shop) {
            this.shop = shop;
        }

        @PreDestroy
        void leave() {
            keys = shop.several(List.of(1));
        }
    }

    /** Stops after the executors, and leaves a holder behind. */
    static class Late implements Lifecycle {
        final CompletableFuture<LockHandle> handle = new CompletableFuture<>();
        private final LockTemplate locks;

        Late(LockTemplate locks) {
            this.locks = locks;
        }

        @Override
        public void start() {}

        @Override
        public void stop() {
            handle.complete(locks.acquire(LockOptions.key("k")));
        }

        @Override
        public boolean isRunning() {
            return true;
        }
    }

    static class Tools {
        @Bean
        LettuceConnectionFactory connections(@Value("${redis.address}") String address) {
            return new LettuceConnectionFactory(
                    LettuceConnectionFactory.createRedisConfiguration("redis://" + address));
        }

        @Bean
        StringRedisTemplate data(LettuceConnectionFactory connections) {
            return new StringRedisTemplate(connections);
        }

        @Bean
        ThreadPoolTaskExecutor executor() {
            return new ThreadPoolTaskExecutor();
        }
    }

    /** Stops in the phase of a web server. */
    static class Draining implements SmartLifecycle, DisposableBean {
        final List<String> results = new CopyOnWriteArrayList<>();
        private final Shop shop;

        Draining(Shop shop) {
            this.shop = shop;
        }

        @Override
        public void start() {}

        @Override
        public void stop() {
            results.add(shop.cancel("2"));
        }

        @Override
        public boolean isRunning() {
            return true;
        }

        @Override
        public int getPhase() {
            return DEFAULT_PHASE - 2048;
        }

        @Override
        public void destroy() {
            results.add(shop.cancel("3"));
        }
    }
}
