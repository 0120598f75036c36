package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.holdsFor;
import static io.github.distlock.testing.Conditions.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.system.CapturedOutput;

/** A lease that ends before the caller has its handle is no loss, since nothing has run. */
class ShortLeaseIT extends OnRedis {
    @Test
    void aLateGrantIsAskedForAgainWithinTheWait() throws Exception {
        assertThat(finish(acrossAPause(ofSeconds(60)))).isPresent();
    }

    @Test
    void aLateGrantAfterTheWaitIsUnavailable(CapturedOutput log) throws Exception {
        Future<?> call = acrossAPause(Duration.ZERO);
        assertThatThrownBy(() -> finish(call)).isInstanceOf(StoreUnavailableException.class);
        assertThat(log).doesNotContain("Lost the lock");
        awaitNoLocks();
    }

    @Test
    void aKeyThatRanOutWhileTheNextWasBusyIsTakenAgain() {
        App app = app();
        LockHandle rival = app().locks().acquire(LockOptions.key("b"));
        long grants = redis.calls("hset");
        Future<LockHandle> both = inThread(() -> app.locks()
                .acquire(LockOptions.keys(List.of("a", "b"))
                        .leaseTime(ofMillis(500))
                        .waitTime(ofSeconds(60))));
        eventually(() -> assertThat(redis.calls("hset")).isGreaterThan(grants));
        eventually(() -> assertThat(redis.keys("lock:*")).containsExactly("lock:b"));
        long between = app.locks().execute(LockOptions.key("a"), LockHandle::fencingToken);
        rival.close();
        assertThat(finish(both).fencingToken("a")).isGreaterThan(between);
    }

    private Future<Optional<LockHandle>> acrossAPause(Duration wait) throws Exception {
        App app = app("distlock.lock.attempt-timeout=60s");
        redis.freeze();
        Future<Optional<LockHandle>> call = inThread(() -> app.locks()
                .tryAcquire(LockOptions.key("k").leaseTime(ofMillis(100)).waitTime(wait)));
        app.awaitWaiters(1);
        holdsFor(ofMillis(300), () -> assertThat(call).isNotDone());
        redis.thaw();
        return call;
    }
}
