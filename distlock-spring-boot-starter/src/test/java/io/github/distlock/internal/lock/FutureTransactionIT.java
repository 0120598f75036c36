package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockInterruptedException;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Conditions;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.Locked;
import io.github.distlock.testing.OnRedis;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.support.TransactionTemplate;

/** A method that returns a future, inside its caller's transaction. */
class FutureTransactionIT extends OnRedis {
    private App app;
    private Locked locked;
    private Database.Counter counter;
    private TransactionTemplate caller;

    @BeforeEach
    void start() {
        app = app(Database.class, Locked.class, "distlock.lock.watchdog-timeout=1h");
        locked = app.get(Locked.class);
        counter = app.get(Database.Counter.class);
        caller = app.get(TransactionTemplate.class);
    }

    @Test
    void twoHundredUpdatesLoseNone() {
        inThreads(8, thread -> {
            for (int i = 0; i < 25; i++) {
                caller.execute(status -> finish(locked.future(() -> completedFuture(counter.increment()))));
            }
        });
        assertThat(counter.read()).isEqualTo(200);
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void theLockOutlastsTheTransactionUntilTheWorkEnds() {
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<String> result = caller.execute(status -> locked.future(() -> work));
        assertThatThrownBy(() -> finish(caller.execute(status -> locked.futureAtOnce(this::token))))
                .as("the thread's next transaction")
                .isInstanceOf(LockBusyException.class);
        work.complete("done");
        assertThat(finish(result)).isEqualTo("done");
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void theCallerRollsBackWhenTheLockIsLostAfterTheWork() {
        assertThatThrownBy(() -> caller.execute(status -> {
                    finish(locked.future(() -> completedFuture(counter.increment())));
                    return redis.call("DEL", "lock:k");
                }))
                .isInstanceOf(LockLostException.class);
        assertThat(counter.read()).isZero();
    }

    @Test
    void laterCallsOfEitherKindShareTheLockThatTheTransactionKeeps() {
        caller.executeWithoutResult(status -> {
            long[] first = new long[1];
            locked.run(() -> first[0] = LockContext.current().fencingToken());
            assertThat(finish(locked.futureAtOnce(this::token))).isEqualTo(first[0]);
            assertThat(finish(locked.futureAtOnce(this::token))).isEqualTo(first[0]);
        });
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void aSecondCallWaitsForTheFirstOnesWork() {
        CompletableFuture<String> work = new CompletableFuture<>();
        caller.executeWithoutResult(status -> {
            locked.future(() -> work);
            assertThatThrownBy(() -> finish(locked.futureAtOnce(this::token))).isInstanceOf(LockBusyException.class);
            Thread waiting = Thread.currentThread();
            inThread(() -> {
                Conditions.eventually(() -> assertThat(waiting.getState()).isEqualTo(Thread.State.WAITING));
                return work.complete("done");
            });
            locked.run(() -> assertThat(work).isDone());
        });
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void aFutureDoesNotShareTheLockWithAMethodThatIsStillRunning() {
        caller.executeWithoutResult(status -> {
            locked.run(() -> {});
            locked.run(() -> assertThatThrownBy(() -> finish(locked.futureAtOnce(this::token)))
                    .isInstanceOf(LockBusyException.class));
        });
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void readersWorkSideBySideAndAWriterWaitsForThemAll() {
        CompletableFuture<String> first = new CompletableFuture<>();
        caller.executeWithoutResult(status -> {
            finish(locked.future(this::token));
            CompletableFuture<String> reading = locked.readAtOnce(first);
            assertThat(finish(locked.readAtOnce(completedFuture("second")))).isEqualTo("second");
            assertThatThrownBy(() -> finish(locked.futureAtOnce(this::token))).isInstanceOf(LockBusyException.class);
            first.complete("first");
            finish(reading);
            assertThat(finish(locked.futureAtOnce(this::token))).isPositive();
        });
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void aWriterAfterAReaderIsToldThatItWouldWaitForItself() {
        caller.executeWithoutResult(status -> {
            finish(locked.readAtOnce(completedFuture("read")));
            assertThatThrownBy(() -> finish(locked.future(this::token))).hasMessageContaining("wait for itself");
        });
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void anInterruptEndsTheWaitForEarlierWorkAndLeavesNothing() {
        CompletableFuture<String> work = new CompletableFuture<>();
        caller.executeWithoutResult(status -> {
            CompletableFuture<String> first = locked.future(() -> work);
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> locked.run(() -> {}))
                    .isInstanceOf(LockInterruptedException.class)
                    .hasMessageContaining("Interrupted");
            assertThat(Thread.interrupted()).isTrue();
            work.complete("done");
            finish(first);
            assertThat(finish(locked.futureAtOnce(this::token))).isPositive();
        });
        app.awaitIdle();
    }

    private CompletableFuture<Long> token() {
        return completedFuture(LockContext.current().fencingToken());
    }
}
