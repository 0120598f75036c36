package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.OnBusy;
import io.github.distlock.testing.OnRedis;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.AuthenticationCredentialsNotFoundException;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;

class LockAnnotationIT extends OnRedis {
    @Test
    void twoMethodsWithOneKeyExcludeEachOtherAcrossInstances() {
        Shop other = shop();
        shop().order(
                        7,
                        () -> assertThatThrownBy(() -> other.cancel("7"))
                                .isInstanceOf(LockBusyException.class)
                                .hasMessageContaining("'order:7'"));
        assertThat(other.cancel("7")).isEqualTo("cancelled");
    }

    @Test
    void theStoredNameIsThePrefixAndTheKey() {
        shop().order(7, () -> assertThat(redis.keys("*order*")).containsExactly("lock:order:7"));
        shop("distlock.lock.key-prefix=")
                .order(7, () -> assertThat(redis.keys("*order*")).containsExactly("order:7"));
    }

    @Test
    void aKeyWithNoUsableTextThrowsAndLocksNothing() {
        Shop shop = shop();
        long grants = redis.calls("hset");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> shop.order(null, () -> {}))
                .withMessageContaining("is null")
                .withMessageContaining("Shop.order");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> shop.order(" ", () -> {}))
                .withMessageContaining("is blank");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> shop.order(new Object(), () -> {}))
                .withMessageContaining("toString");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> shop.order("é".repeat(510), () -> {}))
                .withMessageContaining("1024 bytes");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> shop.several(List.of()))
                .withMessageContaining("empty");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> shop.several(IntStream.range(0, 1001).boxed().toList()))
                .withMessageContaining("1000 keys");
        assertThat(redis.calls("hset")).isEqualTo(grants);
    }

    @Test
    void argumentsAreNeverEvaluated() {
        String text = "' + T(System).exit(1) + '${x}#{1}";
        shop().order(text, () -> assertThat(LockContext.current().keys()).containsExactly("order:" + text));
    }

    @Test
    void keysComeFromCollectionsBeansAndPlaceholders() {
        Shop shop = shop("tenant=acme");
        assertThat(shop.several(List.of(2, 1, 2))).containsExactly("sku:1", "sku:2");
        assertThat(shop.composed("x")).containsExactly("acme:acme:x");
    }

    @Test
    void aFalseConditionRunsWithNoLock() {
        Shop shop = shop();
        assertThat(shop.maybe(false)).isFalse();
        assertThat(shop.maybe(true)).isTrue();
    }

    @Test
    void aBusyLockSkipsOrFallsBack() {
        Shop shop = shop();
        shop().order(1, () -> {
            assertThat(shop.skipped()).isNull();
            assertThat(shop.skippedOptional()).isEmpty();
            assertThat(shop.withFallback(1)).isEqualTo("later 1");
        });
        assertThat(shop.withFallback(1)).isEqualTo("now");
    }

    @Test
    void neitherAnInnerBusyLockNorAnOutageIsSkipped() {
        Shop shop = shop();
        assertThatThrownBy(shop::failsBusy).hasMessage("inner");
        redis.freeze();
        assertThatThrownBy(shop::skipped).isInstanceOf(StoreUnavailableException.class);
    }

    @Test
    void checkedExceptionsPassThroughAndRelease() {
        assertThatThrownBy(shop()::failsChecked).isExactlyInstanceOf(IOException.class);
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void aScheduledJobWithAMinimumHoldRunsOnOneInstance() {
        List<Job> jobs = List.of(app(Job.class).get(Job.class), app(Job.class).get(Job.class));
        long asked = redis.calls("pttl");
        eventually(() -> assertThat(redis.calls("pttl")).isGreaterThan(asked + 20));
        assertThat(jobs.stream().mapToInt(Job::runs).sum()).isOne();
    }

    @Test
    void anUnauthorisedCallNeverTakesTheLock() {
        Secured secured = app(Secured.class).get(Secured.class);
        app().locks()
                .run(
                        LockOptions.key("k"),
                        held -> assertThatThrownBy(secured::run)
                                .isInstanceOf(AuthenticationCredentialsNotFoundException.class));
    }

    private Shop shop(String... properties) {
        return app(Shop.class, List.of(properties)).get(Shop.class);
    }

    static class Shop {
        @DistributedLock(key = "'order:' + #id")
        void order(Object id, Runnable body) {
            body.run();
        }

        @DistributedLock(key = "'order:' + #p0", waitTime = "${wait:0s}")
        String cancel(String id) {
            return "cancelled";
        }

        @DistributedLock(key = "#skus.!['sku:' + #this]")
        List<String> several(List<Integer> skus) {
            return LockContext.current().keys();
        }

        @DistributedLock(key = "'${tenant:none}:' + @environment.getProperty('tenant') + ':' + #id")
        List<String> composed(String id) {
            return LockContext.current().keys();
        }

        @DistributedLock(key = "'k'", condition = "#locked")
        boolean maybe(boolean locked) {
            return LockContext.find().isPresent();
        }

        @DistributedLock(key = "'order:1'", waitTime = "0", onBusy = OnBusy.SKIP)
        String skipped() {
            return "ran";
        }

        @DistributedLock(key = "'order:1'", waitTime = "PT0.01S", onBusy = OnBusy.SKIP)
        Optional<String> skippedOptional() {
            return Optional.of("ran");
        }

        @DistributedLock(key = "'order:' + #id", waitTime = "0s", fallback = "later")
        String withFallback(int id) {
            return "now";
        }

        String later(int id) {
            return "later " + id;
        }

        @DistributedLock(key = "'k'", onBusy = OnBusy.SKIP)
        void failsBusy() {
            throw new LockBusyException("inner");
        }

        @DistributedLock(key = "'k'")
        void failsChecked() throws IOException {
            throw new IOException();
        }
    }

    @EnableScheduling
    static class Job {
        private final AtomicInteger runs = new AtomicInteger();

        @Scheduled(fixedDelay = 5)
        @DistributedLock(key = "'job'", waitTime = "0s", minHoldTime = "10m", onBusy = OnBusy.SKIP)
        public void run() {
            runs.incrementAndGet();
        }

        int runs() {
            return runs.get();
        }
    }

    @EnableMethodSecurity
    static class Secured {
        @PreAuthorize("hasRole('ADMIN')")
        @DistributedLock(key = "'k'", waitTime = "0s")
        public void run() {}
    }
}
