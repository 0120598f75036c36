package io.github.distlock.internal.lock.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.redis.Subscription;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Timers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A release wakes the waiters of other instances. These never poll, so a missed announcement is a hang. */
class WakeUpIT extends OnRedis {
    private static final LockOptions KEY = LockOptions.key("k").waitTime(Duration.ofHours(1));

    @ParameterizedTest
    @CsvSource({"EXCLUSIVE, EXCLUSIVE", "FAIR, FAIR", "WRITE, WRITE", "WRITE, READ", "READ, WRITE"})
    void aReleaseWakesEachTypeOfWaiter(LockType holder, LockType waiter) {
        LockHandle held = app().locks().acquire(KEY.type(holder));
        assertWakes(KEY.type(waiter), held::close);
    }

    @Test
    void aFreedPermitWakesAWaiter() {
        App holder = app();
        List<LockHandle> held = Stream.generate(() -> holder.locks().acquire(KEY.permits(2)))
                .limit(2)
                .toList();
        assertWakes(KEY.permits(2), held.get(0)::close);
    }

    @Test
    void aForcedReleaseWakesAWaiter() {
        App holder = app();
        holder.locks().acquire(KEY);
        assertWakes(KEY, () -> holder.locks().forceRelease(KEY));
    }

    @Test
    void aSubscriptionLingersForTheNextWaiterAndThenEnds() {
        Timers linger = new Timers(Subscription.SUBSCRIPTION);
        App waiter = app(linger);
        App holder = app();
        long before = redis.calls("subscribe");
        for (int round = 0; round < 2; round++) {
            LockHandle held = holder.locks().acquire(KEY);
            Future<Boolean> call = waitingIn(waiter, KEY);
            held.close();
            assertThat(finish(call)).isTrue();
        }
        assertThat(redis.calls("subscribe")).isEqualTo(before + 1);
        eventually(() -> {
            linger.fireHeld();
            assertThat(redis.list("PUBSUB", "CHANNELS")).isEmpty();
        });
    }

    private void assertWakes(LockOptions options, Runnable release) {
        Timers polls = Timers.withNoPolls();
        Future<Boolean> call = waitingIn(app(polls), options);
        polls.awaitHeld();
        release.run();
        assertThat(finish(call)).isTrue();
    }

    /** Returns once the waiter has asked, subscribed and asked again, so that only a later message can wake it. */
    private Future<Boolean> waitingIn(App app, LockOptions options) {
        long before = scriptsRun();
        Future<Boolean> call = inThread(() -> app.locks().execute(options, LockHandle::isHeld));
        eventually(() -> {
            assertThat(redis.list("PUBSUB", "CHANNELS")).isNotEmpty();
            assertThat(scriptsRun()).isGreaterThanOrEqualTo(before + 2);
        });
        return call;
    }

    private long scriptsRun() {
        return redis.calls("evalsha");
    }
}
