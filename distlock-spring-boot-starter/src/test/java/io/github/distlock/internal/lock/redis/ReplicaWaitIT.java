package io.github.distlock.internal.lock.redis;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Relay;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** One of two replicas is cut off, so a failover to it would forget whatever was granted meanwhile. */
class ReplicaWaitIT extends OnRedis {
    private static final LockOptions ONCE = LockOptions.key("k").waitTime(Duration.ZERO);
    private static final LockOptions PATIENT = LockOptions.key("k").waitTime(ofSeconds(60));

    private Relay link;
    private RedisProcess cutOff;

    @Test
    void aGrantSurvivesThePromotionOfEitherReplica() {
        addReplicas();
        LockHandle held = app().locks().acquire(PATIENT);
        link.stall();
        cutOff.call("REPLICAOF", "NO", "ONE");
        assertThat(app(cutOff).locks().tryAcquire(ONCE)).isEmpty();
        assertThat(Long.parseLong((String) cutOff.call("GET", "distlock:token")) * LockServer.TOKENS_PER_GRANT)
                .isEqualTo(held.fencingToken());
    }

    @Test
    void refusesWhileTheStalledReplicaIsConnectedEvenIfItFirstLockedWithNone() {
        App app = app();
        app.locks().run(PATIENT, lock -> {});
        addReplicas();
        link.stall();
        assertRefused(app);
    }

    @Test
    void onceItsLinkHasClosedOnlyMinReplicasRefuses() {
        addReplicas();
        link.close();
        redis.awaitReplicas(1);
        assertRefused(app("distlock.lock.min-replicas=2"));
        assertThat(app().locks().<Boolean>execute(PATIENT, LockHandle::isHeld)).isTrue();
    }

    @Test
    void minReplicasRefusesWhenThereIsNone() {
        assertRefused(app("distlock.lock.min-replicas=1"));
    }

    @Test
    void aRepeatedAcquireWaitsForTheReplicasAgain() {
        addReplicas();
        Relay relay = relay();
        App app = app(relay);
        link.stall();
        relay.loseNextReplyTo("lock:k");
        assertRefused(app);
        assertThat(relay.lostReplies()).isOne();
    }

    private void assertRefused(App app) {
        assertThatThrownBy(() -> app.locks().acquire(ONCE)).isInstanceOf(StoreUnavailableException.class);
        awaitNoLocks();
    }

    private void addReplicas() {
        link = relay();
        cutOff = closing(new RedisProcess("replicaof 127.0.0.1 " + link.port()));
        closing(new RedisProcess("replicaof 127.0.0.1 " + redis.port()));
        redis.awaitReplicas(2);
    }
}
