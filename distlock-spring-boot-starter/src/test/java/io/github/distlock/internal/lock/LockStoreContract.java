package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.holdsFor;
import static io.github.distlock.testing.Conditions.inThread;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Deployment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What every store must do, for every type that it supports. A store joins with a subclass. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class LockStoreContract<D extends Deployment> {
    protected static final Duration LONG = ofSeconds(60);
    private static final Duration LEASE = ofSeconds(2);

    protected D deployment;
    protected App first;
    protected App second;

    protected abstract D deploy();

    protected List<LockType> types() {
        return List.of(LockType.values());
    }

    /** Whether the store takes leaseTime and minHoldTime. */
    protected boolean hasLeases() {
        return true;
    }

    protected boolean hasPermits() {
        return true;
    }

    protected static LockOptions key(String key) {
        return LockOptions.key(key).waitTime(LONG);
    }

    protected App newApp(Object... parts) {
        return new App(
                deployment, "distlock.lock.attempt-timeout=10s", "distlock.lock.shutdown-timeout=0", List.of(parts));
    }

    protected static boolean isBusy(App app, LockOptions options) {
        Optional<LockHandle> handle = app.locks().tryAcquire(options.waitTime(Duration.ZERO));
        handle.ifPresent(LockHandle::close);
        return handle.isEmpty();
    }

    List<LockType> soleTypes() {
        return types().stream().filter(type -> type != LockType.READ).toList();
    }

    @BeforeAll
    void start() {
        deployment = deploy();
        first = newApp();
        second = newApp();
    }

    @AfterEach
    void leavesNothing() {
        first.awaitIdle();
        second.awaitIdle();
        eventually(() -> assertThat(deployment.leftovers()).isEmpty());
    }

    @AfterAll
    void stop() {
        first.close();
        second.close();
        deployment.close();
    }

    @ParameterizedTest
    @MethodSource("types")
    void onlyReadersShareAKey(LockType held) {
        first.locks().run(key("k").type(held), lock -> {
            for (LockType asked : types()) {
                boolean shared = held == LockType.READ && asked == LockType.READ;
                assertThat(isBusy(second, key("k").type(asked)))
                        .as("%s on another instance", asked)
                        .isEqualTo(!shared);
                assertThat(isBusy(first, key("k").type(asked)))
                        .as("%s on this instance", asked)
                        .isEqualTo(!shared);
                assertThat(isBusy(second, key("other").type(asked))).isFalse();
            }
        });
    }

    @ParameterizedTest
    @MethodSource("soleTypes")
    void aWaiterGetsTheLockAfterTheHolderWithAHigherToken(LockType type) {
        LockHandle holder = first.locks().acquire(key("k").type(type));
        Future<Long> token = inThread(() -> second.locks().execute(key("k").type(type), LockHandle::fencingToken));
        second.awaitWaiters(1);
        assertThat(token).isNotDone();
        holder.close();
        assertThat(finish(token)).isGreaterThan(holder.fencingToken());
    }

    @ParameterizedTest
    @MethodSource("types")
    void reentersOnTheSameThreadAndReleasesWithTheOuterCall(LockType type) {
        first.locks().run(key("k").type(type), outer -> {
            first.locks()
                    .run(
                            key("k").type(type).waitTime(Duration.ZERO),
                            inner -> assertThat(type == LockType.READ || inner.fencingToken() == outer.fencingToken())
                                    .isTrue());
            assertThat(isBusy(second, key("k"))).isTrue();
        });
    }

    @Test
    void renewsEveryTypeForThreeWatchdogPeriods() throws Exception {
        try (App app = newApp("distlock.lock.watchdog-timeout=2s", "distlock.zookeeper.session-timeout=3s")) {
            List<LockHandle> handles = new ArrayList<>(types().stream()
                    .map(type -> app.locks().acquire(key(type.name()).type(type)))
                    .toList());
            handles.add(app.locks().acquire(key("permit").permits(hasPermits() ? 2 : 1)));
            holdsFor(LEASE.multipliedBy(3), () -> assertThat(handles).allMatch(LockHandle::isHeld));
            assertThat(handles)
                    .allMatch(handle -> isBusy(second, key(handle.keys().get(0))));
            handles.forEach(LockHandle::close);
        }
    }

    @ParameterizedTest
    @MethodSource("types")
    void aHolderThatLostTheLockIsToldAndCannotReleaseItsSuccessors(LockType type) {
        AtomicReference<LockHandle> successor = new AtomicReference<>();
        assertThatThrownBy(() -> first.locks().run(key("k").type(type), lock -> {
                    assertThat(second.locks().forceRelease(key("k"))).isTrue();
                    successor.set(second.locks().acquire(key("k").type(type)));
                }))
                .isInstanceOf(LockLostException.class);
        assertThat(isBusy(first, key("k"))).isTrue();
        successor.get().extend(LONG);
        successor.get().close();
    }

    @ParameterizedTest
    @MethodSource("types")
    void extendingFindsALoss(LockType type) {
        try (LockHandle lock = first.locks().acquire(key("k").type(type))) {
            CompletableFuture<Boolean> told = new CompletableFuture<>();
            lock.onLost(() -> told.complete(lock.isHeld()));
            second.locks().forceRelease(key("k"));
            assertThatThrownBy(() -> lock.extend(LONG)).isInstanceOf(LockLostException.class);
            assertThat(finish(told)).isFalse();
        }
    }

    @ParameterizedTest
    @MethodSource("types")
    void aFixedLeaseEndsAndAMinimumHoldOutlastsTheCall(LockType type) {
        LockOptions fixed = key("k").type(type).leaseTime(ofMillis(300));
        LockOptions kept = key("k").type(type).minHoldTime(LONG);
        if (!hasLeases()) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> first.locks().acquire(fixed))
                    .withMessageContaining("does not support leaseTime");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> first.locks().acquire(kept))
                    .withMessageContaining("does not support minHoldTime");
            return;
        }
        LockHandle expired = first.locks().acquire(fixed);
        second.locks().run(key("k"), successor -> {
            assertThat(expired.isHeld()).isFalse();
            expired.close();
            assertThat(isBusy(first, key("k"))).isTrue();
        });
        first.locks().run(kept, lock -> {});
        assertThat(isBusy(second, key("k"))).isTrue();
        assertThat(first.locks().forceRelease(key("k"))).isTrue();
    }

    @Test
    void eachPermitHasOneHolder() {
        LockOptions three = key("k").permits(3);
        if (!hasPermits()) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> first.locks().acquire(three))
                    .withMessageContaining("does not support permits");
            return;
        }
        List<LockHandle> holders = Stream.of(first, second, first)
                .map(app -> app.locks().acquire(three))
                .toList();
        assertThat(holders).extracting(LockHandle::permit).containsExactly(0, 1, 2);
        assertThatIllegalStateException().isThrownBy(holders.get(0)::fencingToken);
        assertThat(isBusy(second, three) && isBusy(second, key("k").type(LockType.READ)))
                .isTrue();
        Future<Integer> next = inThread(() -> second.locks().execute(three, LockHandle::permit));
        holders.get(1).close();
        assertThat(finish(next)).isEqualTo(1);
        holders.forEach(LockHandle::close);
    }

    @ParameterizedTest
    @MethodSource("types")
    void takesSeveralKeysOfAnyTextAllOrNone(LockType type) {
        List<String> keys =
                List.of("a b", "{", "}x{", "{}", "{tag}y", "库存/α", "..", "'); redis.call('FLUSHALL') --", "z\n");
        LockOptions all = LockOptions.keys(keys).type(type).waitTime(LONG);
        second.locks().run(key("z\n"), last -> assertThat(isBusy(first, all)).isTrue());
        first.locks().run(all, lock -> assertThat(keys).allMatch(key -> isBusy(second, key(key))));
    }

    @Test
    void aWaitingWriterGoesBeforeLaterReaders() {
        LockOptions read = key("k").type(LockType.READ);
        if (!types().contains(LockType.READ)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> first.locks().acquire(read))
                    .withMessageContaining("does not support type READ");
            return;
        }
        LockHandle reader = first.locks().acquire(read);
        Future<Boolean> writer =
                inThread(() -> second.locks().execute(key("k").type(LockType.WRITE), lock -> reader.isHeld()));
        eventually(() -> assertThat(isBusy(first, read)).isTrue());
        reader.close();
        assertThat(finish(writer)).isFalse();
    }

    @Test
    void holdsNeverOverlapUnderTimeOutsInterruptsAndHandOffs() {
        new Stress(List.of(first, second), types(), 20261225).run(8, 60);
    }
}
