package io.github.distlock.internal.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.github.distlock.internal.Warnings;
import io.github.distlock.testing.Timers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A check that found no replica is judged late, since the arbiter is slow to answer. */
class ReplicasTest {
    private final Timers clock = new Timers();
    private final CompletableFuture<Boolean> word = new CompletableFuture<>();
    private final Replicas replicas = new Replicas(
            mock(Master.class),
            (seen, connectedAt) -> seen.online() == 0 ? word : completedFuture(true),
            new Replicas.Rule(null, true, new Warnings(Redis.class)),
            clock);

    @Test
    void itDoesNotSpareLaterCallsTheirCheck() {
        judgeAt(1, "");
        clock.stopClockAt(Duration.ofSeconds(2));
        word.complete(false);
        assertThat(replicas.checkBehind(replicas.standing(), clock.now(), false))
                .isNotNull();
    }

    @Test
    void itDoesNotHideAReplicaThatALaterCheckHasFound() {
        judgeAt(1, "");
        judgeAt(2, "slave0:ip=127.0.0.1,port=1,state=online,offset=7,lag=0");
        word.complete(false);
        assertThat(replicas.standing().loaded()).isOne();
    }

    private void judgeAt(int second, String info) {
        clock.stopClockAt(Duration.ofSeconds(second));
        ReplicaCheck check = mock(ReplicaCheck.class);
        when(check.replication()).thenReturn(Replication.parse(info, null));
        replicas.judge(check, 0);
    }
}
