package io.github.distlock.internal.lock.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.LockStoreContract;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Conditions;
import io.github.distlock.testing.Independent;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.ServerDependent;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ServerDependent
class SingleRedisIT extends LockStoreContract<Independent> {
    @Override
    protected Independent deploy() {
        return new Independent(1);
    }

    @Test
    void fairWaitersAreServedInOrderAcrossInstances() {
        LockOptions fair = key("k").type(LockType.FAIR);
        List<Integer> served = new CopyOnWriteArrayList<>();
        LockHandle holder = first.locks().acquire(fair);
        List<Future<Boolean>> waiters = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            int place = i;
            waiters.add(
                    inThread(() -> (place % 3 == 0 ? first : second).locks().execute(fair, lock -> served.add(place))));
            awaitQueued(place + 1);
        }
        holder.close();
        waiters.forEach(Conditions::finish);
        assertThat(served).hasSize(8).isSorted();
    }

    @Test
    void aDeadFairWaiterLosesItsPlace() {
        LockOptions fair = key("k").type(LockType.FAIR);
        try (Relay relay = new Relay(redis().port());
                App dying = newApp(relay)) {
            first.locks().run(fair, lock -> {
                inThread(() -> dying.locks().acquire(fair));
                awaitQueued(1);
                relay.stall();
            });
            assertThat(second.locks().<Boolean>execute(fair, LockHandle::isHeld))
                    .isTrue();
            relay.cut();
        }
    }

    @Test
    void exclusiveLocksAndRedissonsRLockExcludeAndWakeEachOther() {
        RLockInterop.check(this::newApp, second, deployment.servers(), "k");
    }

    @Test
    void tokensKeepRisingThroughHandOffsAndARestartWithNoData() {
        List<Long> tokens = new CopyOnWriteArrayList<>();
        for (int round = 0; round < 2; round++) {
            inThreads(
                    8,
                    thread -> IntStream.range(0, 50)
                            .forEach(i -> first.locks().run(key("k"), lock -> tokens.add(lock.fencingToken()))));
            redis().kill();
            redis().start();
        }
        assertThat(tokens)
                .hasSize(800)
                .isSorted()
                .doesNotHaveDuplicates()
                .anyMatch(token -> token % LockServer.TOKENS_PER_GRANT > 0);
    }

    @Test
    void aHundredThousandNamesLeaveOneKey() {
        // In rounds, since the time limit that stands for a hang is on each.
        for (int round = 0; round < 20; round++) {
            String prefix = round + ":";
            inThreads(
                    50,
                    thread -> IntStream.range(0, 100)
                            .forEach(i -> first.locks().run(key(prefix + thread + ":" + i), lock -> {})));
        }
        assertThat(redis().keys("*")).containsExactly("distlock:token");
    }

    @Test
    void aThousandContendedKeysAreAllHandedOverOnOneSubscriberConnection() {
        List<LockHandle> held = IntStream.range(0, 1000)
                .mapToObj(i -> first.locks().acquire(key("k" + i)))
                .toList();
        List<CompletableFuture<Boolean>> waiters = IntStream.range(0, 1000)
                .mapToObj(i -> inThread(() -> second.locks().execute(key("k" + i), LockHandle::isHeld)))
                .toList();
        eventually(() -> assertThat((String) redis().call("CLIENT", "LIST")).contains(" sub=1000 "));
        held.forEach(LockHandle::close);
        assertThat(waiters).allMatch(Conditions::finish);
    }

    @Test
    void handsOffOnlyWithinTheWindowAndBetweenRenewedRequests() {
        try (App handing = newApp("distlock.lock.handoff-window=1m");
                App not = newApp("distlock.lock.handoff-window=0")) {
            assertThat(tokenStep(handing, key("k"))).isEqualTo(1);
            assertThat(tokenStep(handing, key("k").leaseTime(LONG)))
                    .isGreaterThanOrEqualTo(LockServer.TOKENS_PER_GRANT);
            assertThat(tokenStep(handing, key("k").minHoldTime(Duration.ofMillis(1))))
                    .isGreaterThanOrEqualTo(LockServer.TOKENS_PER_GRANT);
            assertThat(tokenStep(handing, LockOptions.keys(List.of("k", "l")).waitTime(LONG)))
                    .isGreaterThanOrEqualTo(LockServer.TOKENS_PER_GRANT);
            assertThat(tokenStep(not, key("k"))).isGreaterThanOrEqualTo(LockServer.TOKENS_PER_GRANT);
        }
    }

    @Test
    void aLostLockIsNotHandedOff() {
        try (App app = newApp("distlock.lock.handoff-window=1m")) {
            LockHandle lost = app.locks().acquire(key("k"));
            // The loss sends the first waiter to the store, so it is the second that could be handed the lock.
            List<CompletableFuture<Long>> tokens = IntStream.range(0, 2)
                    .mapToObj(i -> inThread(() -> app.locks().execute(key("k"), LockHandle::fencingToken)))
                    .toList();
            app.awaitWaiters(2);
            redis().call("DEL", "lock:k");
            LockHandle successor = second.locks().acquire(key("k"));
            assertThatThrownBy(() -> lost.extend(LONG)).isInstanceOf(LockLostException.class);
            lost.close();
            successor.close();
            assertThat(tokens).allSatisfy(token -> assertThat(finish(token)).isGreaterThan(successor.fencingToken()));
        }
    }

    @ParameterizedTest
    @EnumSource
    void lateCopiesNeitherShortenALeaseNorStretchAMinimumHold(LockType type) {
        LockScripts scripts = new LockScripts(first.get(Redis.class), LONG, first.get(Scheduler.class));
        LockRequest request = first.engine().request(key("k").type(type), "test");
        finish(scripts.acquire("lock:k", "owner", request, 0, false, Long.MAX_VALUE));
        finish(scripts.renew(
                List.of("lock:k"), List.of("owner"), Duration.ofHours(1).toNanos()));
        finish(scripts.acquire("lock:k", "owner", request, 0, false, Long.MAX_VALUE));
        assertThat((Long) redis().call("TTL", "lock:k")).isGreaterThan(600);
        finish(scripts.release("lock:k", "owner", request, LONG.toNanos()));
        finish(scripts.renew(
                List.of("lock:k"), List.of("owner"), Duration.ofHours(1).toNanos()));
        assertThat((Long) redis().call("TTL", "lock:k")).isBetween(1L, 60L);
        redis().call("DEL", "lock:k");
    }

    @Test
    void aForcedReleaseSparesTheNextInLine() {
        LockHandle holder = first.locks().acquire(key("k"));
        Future<LockHandle> next = inThread(() -> first.locks().acquire(key("k")));
        first.awaitWaiters(1);
        redis().call("SCRIPT", "FLUSH");
        first.locks().forceRelease(key("k"));
        assertThat(holder.isHeld()).isFalse();
        finish(next).extend(LONG);
        finish(next).close();
    }

    private static long tokenStep(App app, LockOptions next) {
        LockHandle holder = app.locks().acquire(key("k"));
        CompletableFuture<Thread> waiting = new CompletableFuture<>();
        Future<Long> token = inThread(() -> {
            waiting.complete(Thread.currentThread());
            return app.locks().execute(next, lock -> lock.fencingToken("k"));
        });
        app.awaitWaiters(1);
        eventually(() -> assertThat(waiting.join().getState()).isEqualTo(Thread.State.WAITING));
        holder.close();
        return finish(token) - holder.fencingToken();
    }

    private void awaitQueued(long waiters) {
        eventually(() -> assertThat(redis().call("ZCOUNT", "distlock:queue:lock:k", 0, "+inf"))
                .isEqualTo(waiters));
    }

    private RedisProcess redis() {
        return deployment.servers().get(0);
    }
}
