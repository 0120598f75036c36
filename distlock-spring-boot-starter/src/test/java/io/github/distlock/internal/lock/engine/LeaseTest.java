package io.github.distlock.internal.lock.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.store.Owner;
import io.github.distlock.lock.LockType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** A lease of 30 ticks, on a clock that the test moves. */
class LeaseTest {
    private final List<Long> released = new ArrayList<>();
    /** Its store always has the lock, for as long as it is asked to. */
    private final Owner owner = new Owner() {
        @Override
        public CompletableFuture<Optional<Grant>> acquire(long waitUntil, long deadline) {
            throw new UnsupportedOperationException();
        }

        @Override
        public String id() {
            throw new UnsupportedOperationException();
        }

        @Override
        public String rival() {
            throw new UnsupportedOperationException();
        }

        @Override
        public void withdraw() {
            throw new UnsupportedOperationException();
        }

        @Override
        public CompletableFuture<OptionalLong> renew(long lease) {
            return completedFuture(OptionalLong.of(now + lease));
        }

        @Override
        public CompletableFuture<Release> release(long keep) {
            released.add(keep);
            return completedFuture(Release.DONE);
        }
    };

    private long now;

    private final Scheduler clock = new Scheduler() {
        @Override
        public long now() {
            return now;
        }

        @Override
        public Future<?> at(Timer kind, long instant, Runnable task) {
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
        assertThat(LongStream.of(9, 10, 10).mapToObj(by -> lease.startRenewalIfDue(by, 0)))
                .containsExactly(false, true, false);
        lease.renewalEnded(null);
        now = 12;
        assertThat(lease.startRenewalIfDue(now, 0)).isTrue();
        lease.renewalEnded(OptionalLong.of(42));
        assertThat(LongStream.of(21, 22).mapToObj(by -> lease.startRenewalIfDue(by, 0)))
                .containsExactly(false, true);
    }

    @Test
    void aLateAnswerDoesNotBringItBack() {
        Lease lease = lease(true);
        now = 30;
        AtomicBoolean told = new AtomicBoolean();
        lease.whenLost(() -> told.set(true));
        assertThat(lease.extend(30)).isCompletedWithValue(false);
        assertThat(told).isTrue();
        assertThat(lease.release(0)).isEmpty();
        assertThat(released).as("the store is told all the same").containsExactly(0L);
    }

    @Test
    void aFixedLeaseIsNeitherRenewedNorShortened() {
        Lease lease = lease(false);
        lease.extend(5);
        now = 29;
        assertThat(lease.startRenewalIfDue(now, 0)).isFalse();
        assertThat(lease.isHeld()).isTrue();
    }

    private Lease lease(boolean renewed) {
        LockRequest request = new LockRequest(
                "test", "redis", List.of("k"), key -> key, LockType.EXCLUSIVE, 1, 0, 30, renewed, 0, false, false);
        return new Lease(
                new Waiter(1, request.idOf("k"), request, new Wait(0, 0, false)),
                owner,
                new Owner.Grant(1, 0, 0, 30),
                clock);
    }
}
