package io.github.distlock.internal.jdbc;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.AspectOrder;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Conditions;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Many callers of one instance want one fenced lock. */
abstract class HotKeyContract extends OnBank {
    private static final String LONG_WINDOW = "distlock.lock.handoff-window=1h";

    HotKeyContract(RedisProcess redis, SqlServer database, boolean jpa) {
        super(redis, database, jpa);
    }

    @Test
    void noUpdateIsLostAndNoCallbackOverlapsTheNextBody() {
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger overlaps = new AtomicInteger();
        inThreads(16, thread -> {
            Branch branch = thread % 2 == 0 ? one : other;
            for (int i = 0; i < 20; i++) {
                branch.teller.fenced("k", () -> {
                    overlaps.addAndGet(inside.getAndIncrement());
                    afterCommit(inside::decrementAndGet);
                    return branch.ledger.add(1);
                });
            }
        });
        assertThat(overlaps).hasValue(0);
        assertThat(balance()).isEqualTo(320);
    }

    @Test
    void theNextCallerWaitsAtTheRowWhileTheHolderCommitsAndRedisIsNotAsked() {
        try (Branch hot = hotBranch()) {
            CompletableFuture<Boolean> commits = new CompletableFuture<>();
            List<CompletableFuture<Long>> calls = twoInTurn(hot, () -> {
                redis.call("CONFIG", "RESETSTAT");
                hot.pool.beforeNextCommit(() -> finish(commits));
            });
            database.awaitWaiting(1);
            assertThat(redis.calls("evalsha")).isZero();
            commits.complete(true);
            assertThat(calls).map(Conditions::finish).containsExactly(1L, 2L);
        }
    }

    @Test
    void aCallbackOfTheHolderCanStillBeginATransactionAndEndsFirst() {
        try (Branch hot = hotBranch("bank.connections=2")) {
            List<CompletableFuture<Long>> calls = twoInTurn(hot, () -> {
                hot.pool.beforeNextCommit(() -> database.awaitWaiting(1));
                afterCommit(() -> hot.inNewTransaction(() -> hot.ledger.add(10)));
            });
            assertThat(calls).map(Conditions::finish).containsExactly(1L, 12L);
        }
    }

    @Test
    void aCallerWithAHeadStartDoesNotRunOnceTheLockIsLost() {
        try (Branch hot = hotBranch()) {
            CompletableFuture<Boolean> ends = new CompletableFuture<>();
            List<CompletableFuture<Long>> calls = twoInTurn(hot, () -> {
                hot.pool.beforeNextCommit(() -> database.awaitWaiting(1));
                afterCommit(() -> {
                    hot.app.locks().forceRelease(LockOptions.key("k"));
                    finish(ends);
                });
            });
            assertThatThrownBy(() -> finish(calls.get(1))).isInstanceOf(LockBusyException.class);
            ends.complete(true);
            assertThat(finish(calls.get(0))).isOne().isEqualTo(balance());
        }
    }

    @Test
    void aFailedCommitLeavesTheNextCallerItsTurn() {
        try (Branch hot = hotBranch()) {
            List<CompletableFuture<Long>> calls = twoInTurn(
                    hot,
                    () -> hot.pool.beforeNextCommit(() -> {
                        database.awaitWaiting(1);
                        throw new IllegalStateException("The commit failed");
                    }));
            assertThatThrownBy(() -> finish(calls.get(0))).isInstanceOf(RuntimeException.class);
            assertThat(finish(calls.get(1))).isOne();
        }
    }

    @Test
    void anAspectInsideTheLockNeverRunsEarly() {
        List<String> steps = new CopyOnWriteArrayList<>();
        NameMatchMethodPointcutAdvisor aspect = new NameMatchMethodPointcutAdvisor((MethodInterceptor) call -> {
            steps.add("in");
            Object result = call.proceed();
            steps.add("out");
            return result;
        });
        aspect.setMappedName("fenced");
        aspect.setOrder(AspectOrder.LOCK + 1);
        try (Branch hot = hotBranch(App.bean(Advisor.class, aspect))) {
            steps.clear();
            twoInTurn(hot, () -> hot.pool.beforeNextCommit(() -> hot.app.awaitWaiters(1)))
                    .forEach(Conditions::finish);
            assertThat(steps).containsExactly("in", "out", "in", "out");
        }
    }

    @Test
    void noCallerReadsFromAnOldSnapshotOrIsRefusedForOne() {
        inThreads(
                8,
                thread -> IntStream.range(0, 20).forEach(call -> one.teller.repeatable("k", () -> one.ledger.add(1))));
        assertThat(balance()).isEqualTo(160);
    }

    @Test
    void theCommitCheckStaysForAHolderWithNoFence() {
        try (Branch hot = branch(LONG_WINDOW)) {
            CompletableFuture<Boolean> holds = new CompletableFuture<>();
            CompletableFuture<Long> first = inThread(() -> hot.teller.unfenced("k", () -> {
                holds.complete(true);
                hot.app.awaitWaiters(1);
                forgetEverything();
                return hot.ledger.add(1);
            }));
            finish(holds);
            assertThat(hot.teller.unfenced("k", () -> hot.ledger.add(10))).isEqualTo(10);
            assertThatThrownBy(() -> finish(first)).isInstanceOf(LockLostException.class);
        }
    }

    @Test
    void aWaiterGivesWayToAHolderThatNeedsItsConnection() {
        assertHolderGetsAConnection(
                10,
                holder -> holder.withNoTransaction("k", () -> {
                    one.app.awaitWaiters(10);
                    return one.inTransaction(status -> one.ledger.add(1));
                }),
                false);
    }

    @Test
    void alsoToOneThatNeedsASecondOne() {
        assertHolderGetsAConnection(
                9,
                holder -> holder.fenced("k", () -> {
                    one.app.awaitWaiters(9);
                    return one.inNewTransaction(() -> one.ledger.add(1));
                }),
                true);
    }

    @Test
    void waitersMayKeepTheWholePoolWhileNoHolderNeedsIt() throws Exception {
        LockHandle lock = other.app.locks().acquire(LockOptions.key("k"));
        List<CompletableFuture<Throwable>> waiters = waitersInTransactions(10);
        one.app.awaitWaiters(10);
        Conditions.holdsFor(Duration.ofSeconds(1), () -> assertThat(waiters).noneMatch(CompletableFuture::isDone));
        lock.close();
        assertThat(waiters).map(Conditions::finish).containsOnlyNulls();
    }

    private void assertHolderGetsAConnection(int count, Function<Teller, Long> holder, boolean hasOne) {
        CompletableFuture<Long> held = inThread(() -> holder.apply(one.teller));
        eventually(() -> assertThat(redis.keys("lock:k")).isNotEmpty());
        eventually(() -> assertThat(one.pool.active()).isEqualTo(hasOne ? 1 : 0));
        List<CompletableFuture<Throwable>> waiters = waitersInTransactions(count);

        assertThat(finish(held)).isOne();
        List<Throwable> refusals = waiters.stream()
                .map(Conditions::finish)
                .filter(Objects::nonNull)
                .toList();
        assertThat(refusals)
                .isNotEmpty()
                .allSatisfy(refusal -> assertThat(refusal)
                        .isInstanceOf(LockBusyException.class)
                        .hasMessageContaining("pool's connections"));
        assertThat(balance()).isEqualTo(1 + count - refusals.size()).isGreaterThan(1);
    }

    private List<CompletableFuture<Throwable>> waitersInTransactions(int count) {
        Callable<Throwable> waiter = () -> catchThrowable(() -> one.inTransaction(
                TransactionDefinition.ISOLATION_READ_COMMITTED,
                status -> one.teller.fenced("k", () -> one.ledger.add(1))));
        List<CompletableFuture<Throwable>> waiters = new ArrayList<>();
        // One at a time, since a pool that grows on demand can miss one of several callers.
        while (waiters.size() < count) {
            one.app.awaitWaiters(waiters.size());
            waiters.add(inThread(waiter));
        }
        return waiters;
    }

    /** An instance on which the key has been contended for, so that it knows the method's transaction. */
    private Branch hotBranch(Object... parts) {
        Branch hot = branch(LONG_WINDOW, "distlock.lock.watchdog-timeout=1h", List.of(parts));
        // The second holder has a waiter behind it from its start.
        inTurn(hot, () -> true, () -> true, () -> true).forEach(Conditions::finish);
        return hot;
    }

    /** Two calls that each add 1. The step runs in the first one's body, once the second is waiting. */
    private static List<CompletableFuture<Long>> twoInTurn(Branch branch, Runnable step) {
        return inTurn(
                branch,
                () -> {
                    step.run();
                    return branch.ledger.add(1);
                },
                () -> branch.ledger.add(1));
    }

    /** Locked calls with these bodies. The first begins when the others are all in the queue. */
    @SafeVarargs
    private static <T> List<CompletableFuture<T>> inTurn(Branch branch, Supplier<T> first, Supplier<T>... others) {
        CompletableFuture<Boolean> holds = new CompletableFuture<>();
        CompletableFuture<Boolean> queued = new CompletableFuture<>();
        List<CompletableFuture<T>> calls = new ArrayList<>();
        calls.add(inThread(() -> branch.teller.fenced("k", () -> {
            holds.complete(true);
            finish(queued);
            return first.get();
        })));
        finish(holds);
        for (Supplier<T> body : others) {
            CompletableFuture<Thread> thread = new CompletableFuture<>();
            calls.add(inThread(() -> {
                thread.complete(Thread.currentThread());
                return branch.teller.fenced("k", body);
            }));
            eventually(() -> assertThat(finish(thread).getStackTrace())
                    .anyMatch(frame -> frame.getMethodName().equals("blockUntilDone")));
        }
        queued.complete(true);
        return calls;
    }

    private static void afterCommit(Runnable step) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                step.run();
            }
        });
    }
}
