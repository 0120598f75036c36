package io.github.distlock.internal.lock;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.lock.LockType;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** A lease of 30 ticks, on a clock that the test moves. */
class LeaseTest {
    private long now;

    private final Scheduler clock = new Scheduler() {
        @Override
        public long now() {
            return now;
        }

        @Override
        public Future<?> at(long instant, Runnable task) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void offload(Runnable task) {
            throw new UnsupportedOperationException();
        }
    };

    @Test
    void isRenewedOnceAtEachThirdAndAtOnceAfterSilence() {
        Lease lease = lease(true);
        assertThat(LongStream.of(9, 10, 10).mapToObj(lease::startRenewalIfDue)).containsExactly(false, true, false);
        lease.renewalEnded(null);
        now = 12;
        assertThat(lease.startRenewalIfDue(now)).isTrue();
        lease.renewalEnded(OptionalLong.of(42));
        assertThat(LongStream.of(21, 22).mapToObj(lease::startRenewalIfDue)).containsExactly(false, true);
    }

    @Test
    void aLateAnswerDoesNotBringItBack() {
        Lease lease = lease(true);
        now = 30;
        assertThat(lease.confirm(OptionalLong.of(59))).isFalse();
        assertThat(lease.lost).isDone();
        assertThat(lease.beginRelease()).isFalse();
    }

    @Test
    void aFixedLeaseIsNeitherRenewedNorShortened() {
        Lease lease = lease(false);
        lease.confirm(OptionalLong.of(5));
        now = 29;
        assertThat(lease.startRenewalIfDue(now)).isFalse();
        assertThat(lease.isHeld()).isTrue();
    }

    private Lease lease(boolean renewed) {
        LockRequest request = new LockRequest("test", "redis", List.of("k"), LockType.EXCLUSIVE, 1, 0, 30, renewed, 0);
        return new Lease(new LockId("redis", "k"), request, null, new Claim.Grant(1, 0, 0, 30), false, clock);
    }
}
