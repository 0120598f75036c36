package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.lock.LockAnnotationTest.Shop;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.SmartLifecycle;

class ShutdownTest extends OnRedis {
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
