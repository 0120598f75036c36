package io.github.distlock.internal.lock.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Timers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;

/** Checks both directions between our EXCLUSIVE lock and Redisson's RLock. */
final class RLockInterop {
    private RLockInterop() {}

    static void check(Function<Timers, App> start, App theirs, List<RedisProcess> servers, String key) {
        Timers polls = Timers.withNoPolls();
        try (App ours = start.apply(polls)) {
            check(ours, polls, theirs, servers, key);
        }
    }

    private static void check(App ours, Timers polls, App theirs, List<RedisProcess> servers, String key) {
        RLock rlock = theirs.get(RedissonClient.class).getLock("lock:" + key);

        // RLock sleeps for the holder's whole lease unless it is woken.
        LockHandle held = ours.locks().acquire(LockOptions.key(key).leaseTime(Duration.ofHours(1)));
        assertThat(rlock.tryLock()).isFalse();
        Future<Void> woken = rlock.lockAsync(7L).toCompletableFuture();
        awaitListeners(servers, true);
        held.close();
        finish(woken);
        awaitListeners(servers, false);

        assertThat(ours.locks().tryAcquire(LockOptions.key(key).waitTime(Duration.ZERO)))
                .isEmpty();
        Future<Boolean> waiter = inThread(
                () -> ours.locks().execute(LockOptions.key(key).waitTime(Duration.ofHours(1)), LockHandle::isHeld));
        awaitListeners(servers, true);
        polls.awaitHeld();
        finish(rlock.unlockAsync(7L));
        assertThat(finish(waiter)).isTrue();
    }

    private static void awaitListeners(List<RedisProcess> servers, boolean any) {
        eventually(() -> assertThat(servers.stream()
                        .anyMatch(server -> Pattern.compile(" s?sub=[1-9]")
                                .matcher((String) server.call("CLIENT", "LIST"))
                                .find()))
                .isEqualTo(any));
    }
}
