package io.github.distlock.internal.lock.zookeeper;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Ensemble;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.Server;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** A follower answers reads from what it has applied so far. No answer of ours may rest on that. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LaggingFollowerIT {
    private final List<List<Relay>> links =
            Stream.<List<Relay>>generate(ArrayList::new).limit(3).toList();
    private Ensemble ensemble;
    private int follower;
    private App onLeader;
    private App onFollower;

    @BeforeAll
    void start() {
        ensemble = new Ensemble(240, (member, port) -> {
            Relay link = new Relay(port);
            links.get(member).add(link);
            return link.port();
        });
        follower = (ensemble.servers().indexOf(ensemble.leader()) + 1) % 3;
        onLeader = connect(ensemble.leader());
        onFollower = connect(ensemble.servers().get(follower));
    }

    @AfterAll
    void stop() {
        onLeader.close();
        onFollower.close();
        ensemble.close();
        links.forEach(member -> member.forEach(Relay::close));
    }

    @Test
    void forceReleaseFindsALockThatTheFollowerHasNotSeen() {
        lag();
        try (LockHandle unseen = onLeader.locks().acquire(key("new"))) {
            assertThat(whileLagging(() -> onFollower.locks().forceRelease(key("new"))))
                    .isTrue();
            assertThatThrownBy(() -> unseen.extend(ofSeconds(60))).isInstanceOf(LockLostException.class);
        }
    }

    @Test
    void forceReleaseFreesThePresentHolderAndNotAFormerOne() {
        LockHandle former = onFollower.locks().acquire(key("passed"));
        lag();
        onLeader.locks().forceRelease(key("passed"));
        try (LockHandle present = onLeader.locks().acquire(key("passed"))) {
            assertThat(whileLagging(() -> onFollower.locks().forceRelease(key("passed"))))
                    .isTrue();
            assertThatThrownBy(() -> present.extend(ofSeconds(60))).isInstanceOf(LockLostException.class);
        }
        former.close();
    }

    @Test
    void aHolderIsToldOfALossThatTheFollowerHasNotSeen() {
        CompletableFuture<Boolean> forced = new CompletableFuture<>();
        Future<Boolean> holder = inThread(() -> onFollower.locks().execute(key("lost"), lock -> {
            lag();
            return forced.complete(onLeader.locks().forceRelease(key("lost")));
        }));
        assertThat(finish(forced)).isTrue();
        assertThatThrownBy(() -> whileLagging(() -> finish(holder))).isInstanceOf(LockLostException.class);
    }

    @Test
    void aLockWhoseReleaseTheFollowerHasNotSeenIsFree() {
        LockHandle holder = onLeader.locks().acquire(key("free"));
        LockOptions once = key("free").waitTime(Duration.ZERO);
        assertThat(onFollower.locks().tryAcquire(once)).isEmpty();
        lag();
        holder.close();
        assertThat(whileLagging(() -> onFollower.locks().execute(once, LockHandle::isHeld)))
                .isTrue();
    }

    private void lag() {
        links.get(follower).forEach(Relay::stall);
    }

    /** The follower catches up only when the call has ended without the leader, or waits for it. */
    private <T> T whileLagging(Callable<T> call) {
        Future<T> result = inThread(call);
        eventually(() -> assertThat(result.isDone() || ensemble.status(follower).matches("(?s).*Outstanding: [1-9].*"))
                .isTrue());
        links.get(follower).forEach(Relay::heal);
        return finish(result);
    }

    private static App connect(Server server) {
        App app = new App(
                "distlock.lock.store=zookeeper",
                "distlock.zookeeper.connect-string=" + server.address(),
                "distlock.lock.attempt-timeout=60s");
        app.locks().run(key("connect"), lock -> {});
        return app;
    }

    private static LockOptions key(String key) {
        return LockOptions.key(key).waitTime(ofSeconds(60));
    }
}
