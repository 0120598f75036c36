package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.holdsFor;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.untilInterrupted;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.distlock.internal.Timer;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.leader.Candidate;
import io.github.distlock.internal.lock.redis.PollingOwner;
import io.github.distlock.lock.LeaderElection;
import io.github.distlock.lock.Leadership;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.Timers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.context.Lifecycle;

/** What is the same on every store is in {@link LockStoreContract}. */
class LeaderElectionIT extends OnRedis {
    private static final LockOptions OFFICE = LockOptions.key("office");
    private static final String PATIENT = "distlock.lock.shutdown-timeout=1h";

    private final List<LockHandle> terms = new CopyOnWriteArrayList<>();

    @BeforeEach
    void forgetTerms() {
        terms.clear();
    }

    @Test
    void theWorkRunsOnAThreadOfItsOwnWithTheHandleAndReenters() {
        App app = app();
        CompletableFuture<List<Object>> seen = new CompletableFuture<>();
        election(app)
                .lead(
                        OFFICE,
                        lock -> seen.complete(List.of(
                                Thread.currentThread().getName(),
                                LockContext.current().equals(lock),
                                app.locks()
                                        .execute(
                                                OFFICE.waitTime(Duration.ZERO),
                                                inner -> inner.fencingToken() == lock.fencingToken()))));
        assertThat(finish(seen)).containsExactly("distlock-leader-office", true, true);
    }

    /** Neither instance has a poll, a pause or a lease to wait for. */
    @Test
    void aShutdownInterruptsTheWorkAndTheNextLeaderStartsWithNoTimer() {
        App first = app(PATIENT);
        App second = app(new Timers(PollingOwner.NEXT_POLL, Timer.RETRY));
        Leadership old = lead(first);
        eventually(() -> assertThat(terms).hasSize(1));
        Leadership next = lead(second);
        second.awaitWaiters(1);
        finish(inThread(() -> {
            first.close();
            return true;
        }));
        eventually(() -> assertThat(terms).hasSize(2));
        assertThat(List.of(old.isLeader(), next.isLeader())).containsExactly(false, true);
    }

    @Test
    void aCandidateThatWaitsDoesNotDelayAShutdownAndLeavesNothing() {
        LockHandle taken = app().locks().acquire(OFFICE);
        App app = app(PATIENT);
        election(app).lead(OFFICE.type(LockType.FAIR), terms::add);
        eventually(() ->
                assertThat(Deployment.leftovers(List.of(redis))).anyMatch(key -> key.startsWith("distlock:queue")));
        finish(inThread(() -> {
            app.close();
            return true;
        }));
        taken.close();
        awaitNoLocks();
        assertThat(terms).isEmpty();
    }

    @Test
    void aLeaderThatIsCutOffIsInterruptedReplacedAndLeadsAgainLater() {
        Relay relay = relay();
        App first = app(relay, "distlock.lock.watchdog-timeout=1s");
        Leadership old = lead(first);
        eventually(() -> assertThat(terms).hasSize(1));
        Leadership next = lead(app());
        relay.stall();
        eventually(() -> assertThat(terms).hasSize(2));
        assertThat(List.of(old.isLeader(), next.isLeader())).containsExactly(false, true);
        relay.heal();
        next.close();
        eventually(() -> assertThat(old.isLeader()).isTrue());
    }

    @Test
    void workThatOutlastsItsInterruptKeepsTheLockAndCloseWaitsForIt() throws Exception {
        App app = app(PATIENT);
        CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
        CompletableFuture<Boolean> mayReturn = new CompletableFuture<>();
        Leadership leadership = election(app).lead(OFFICE, lock -> {
            untilInterrupted();
            interrupted.complete(true);
            mayReturn.join();
        });
        eventually(() -> assertThat(leadership.isLeader()).isTrue());
        Future<Object> closed = inThread(() -> {
            leadership.close();
            return redis.call("EXISTS", "lock:office");
        });
        finish(interrupted);
        assertThat(leadership.isLeader()).isFalse();
        holdsFor(
                ofMillis(100),
                () -> assertThat(redis.call("EXISTS", "lock:office")).isEqualTo(1L));
        mayReturn.complete(true);
        assertThat(finish(closed)).isEqualTo(0L);
    }

    @Test
    void aLeaderWithAFixedLeaseIsInterruptedWhenAnotherInstanceFreesIt() {
        CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
        Leadership leadership = election(app()).lead(OFFICE.leaseTime(ofHours(1)), lock -> {
            untilInterrupted();
            interrupted.complete(lock.isHeld());
        });
        eventually(() -> assertThat(leadership.isLeader()).isTrue());
        app().locks().forceRelease(OFFICE);
        assertThat(finish(interrupted)).isFalse();
    }

    @Test
    void aLockGoesBackIfItsWorkGetsNoThread() {
        App app = app();
        AtomicInteger tries = new AtomicInteger();
        Candidate candidate = new Candidate(app.engine(), app.engine().request(OFFICE, "test"), (call, returned) -> {
            tries.incrementAndGet();
            throw new OutOfMemoryError("unable to create native thread");
        });
        candidate.stand();
        eventually(() -> assertThat(tries).hasPositiveValue());
        finish(candidate.standDown());
        awaitNoLocks();
    }

    @Test
    void theWorkCanCloseItsOwnLeadership() {
        App app = app(PATIENT);
        CompletableFuture<Leadership> own = new CompletableFuture<>();
        CompletableFuture<Boolean> flag = new CompletableFuture<>();
        own.complete(election(app).lead(OFFICE, lock -> {
            own.join().close();
            flag.complete(Thread.currentThread().isInterrupted());
        }));
        assertThat(finish(flag)).isTrue();
        app.awaitIdle();
    }

    @Test
    void workThatThrowsIsLoggedAndRunsAgainOnlyAfterThePause(CapturedOutput log) throws Exception {
        Consumer<LockHandle> failing = lock -> {
            terms.add(lock);
            throw new AssertionError("broken");
        };
        App pausedForGood = app(new Timers(Timer.RETRY));
        election(pausedForGood).lead(OFFICE, failing);
        eventually(() -> assertThat(log).contains("The work of the leader of 'office' failed", "broken"));
        awaitNoLocks();
        holdsFor(ofMillis(100), () -> assertThat(terms).hasSize(1));
        election(app()).lead(OFFICE, failing);
        eventually(() -> assertThat(terms).hasSizeGreaterThan(2));
    }

    @Test
    void aCandidateStandsOnlyWhileTheApplicationRuns() {
        App app = app(Early.class, PATIENT);
        Early early = app.get(Early.class);
        eventually(() -> assertThat(early.leadership.isLeader()).isTrue());
        assertThat(early.waitersAtStartUp).isZero();
        Lifecycle context = (Lifecycle) app.context();
        context.stop();
        assertThat(redis.call("EXISTS", "lock:office")).isEqualTo(0L);
        context.start();
        eventually(() -> assertThat(early.leadership.isLeader()).isTrue());
    }

    @Test
    void aLeaderIsNotWarnedOfForItsLongHold(CapturedOutput log) {
        App app = app("distlock.lock.warn-after=200ms");
        lead(app);
        eventually(() -> assertThat(terms).hasSize(1));
        app.locks()
                .run(
                        LockOptions.key("later"),
                        lock -> eventually(() -> assertThat(log).contains("has held the lock on 'later'")));
        assertThat(log).doesNotContain("has held the lock on 'office'");
    }

    @Test
    void optionsThatCannotElectAreRefusedAtOnce() {
        LeaderElection election = election(app());
        assertThatIllegalArgumentException()
                .isThrownBy(() -> election.lead(OFFICE.type(LockType.READ), terms::add))
                .withMessageContaining("READ");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> election.lead(OFFICE.store("zookeeper"), terms::add))
                .withMessageContaining("connect-string");
    }

    static class Early {
        final Leadership leadership;
        final int waitersAtStartUp;

        Early(LeaderElection election, LockEngine engine) {
            leadership = election.lead(OFFICE, lock -> untilInterrupted());
            waitersAtStartUp =
                    engine.usage().waiters().size() + engine.usage().leases().size();
        }
    }

    private Leadership lead(App app) {
        return election(app).lead(OFFICE, lock -> {
            terms.add(lock);
            untilInterrupted();
        });
    }

    private static LeaderElection election(App app) {
        return app.get(LeaderElection.class);
    }
}
