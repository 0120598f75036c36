package io.github.distlock.internal.jpa;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockLostException;
import jakarta.persistence.LockModeType;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

class JpaCommitIT extends OnJpa {
    @BeforeEach
    void startApp() {
        start(Leased.class);
    }

    /** A forced version increment is written after the flush, as an audit row is. */
    @ParameterizedTest
    @ValueSource(strings = {"flush", "version increment"})
    void rollsBackWhenTheLeaseEndsWhileTheCommitWaitsForARow(String waitingIn) throws Exception {
        Future<?> call;
        try (Connection writer = elsewhere.getDataSource().getConnection()) {
            writer.setAutoCommit(false);
            writer.createStatement().execute("update Product set stock = 7; update Offer set price = 7");
            call = inThread(() -> app.get(Leased.class).run(() -> {
                if (waitingIn.equals("flush")) {
                    product().take();
                } else {
                    entities.find(Product.Offer.class, 1L, LockModeType.OPTIMISTIC_FORCE_INCREMENT);
                }
            }));
            eventually(() -> assertThat(stored("count(blocker_id) from information_schema.sessions"))
                    .isOne());
            awaitNoLocks();
            writer.commit();
        }
        assertThatThrownBy(() -> finish(call)).isInstanceOf(LockLostException.class);
        assertThat(stored("stock from Product")).isEqualTo(7);
        assertThat(stored("max(version) from Offer")).isZero();
    }

    @Test
    void theCallerGetsTheLossAndItsSynchronizationsSeeARollback() {
        List<Integer> outcomes = new ArrayList<>();
        inView(() -> {
            assertThatThrownBy(() -> transaction.executeWithoutResult(status -> {
                        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                            @Override
                            public void afterCompletion(int outcome) {
                                outcomes.add(outcome);
                            }
                        });
                        locked.run(() -> product().take());
                        product().beforeUpdate = this::lose;
                    }))
                    .isInstanceOf(LockLostException.class);
            locked.transact(() -> product().take());
        });
        assertThat(outcomes).containsExactly(TransactionSynchronization.STATUS_ROLLED_BACK);
        assertThat(stored("stock from Product")).as("only the second try").isEqualTo(199);
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void aManagerWithNoSynchronizationChecksAfterTheFlushToo() {
        app.get(JpaTransactionManager.class).setTransactionSynchronization(JpaTransactionManager.SYNCHRONIZATION_NEVER);
        assertThatThrownBy(() -> locked.transact(() -> {
                    product().take();
                    product().beforeUpdate = this::lose;
                }))
                .isInstanceOf(LockLostException.class);
        assertThat(stored("stock from Product")).isEqualTo(200);
    }

    @Test
    void aLockTakenDuringTheFlushIsKeptAndChecked() {
        assertThatThrownBy(() -> transaction.executeWithoutResult(status -> {
                    product().take();
                    product().beforeUpdate = () -> {
                        locked.run(() -> {});
                        lose();
                    };
                }))
                .isInstanceOf(LockLostException.class);
        assertThat(stored("stock from Product")).isEqualTo(200);
    }

    @Test
    void aCommitFlushesOnceAndAReadOnlyOneNever() {
        locked.transact(() -> product().take());
        assertThat(statistics.getFlushCount()).isOne();
        transaction.setReadOnly(true);
        inView(() -> locked.run(() -> transaction.execute(status -> product().take())));
        assertThat(statistics.getFlushCount()).isOne();
        assertThat(stored("stock from Product")).isEqualTo(199);
    }

    @Test
    void aFlushThatFailsKeepsItsExceptionAndReleases() {
        assertThatThrownBy(() -> transaction.executeWithoutResult(status -> locked.run(() -> {
                    entities.find(Product.Offer.class, 1L).price++;
                    elsewhere.update("update Offer set version = 1");
                })))
                .isInstanceOf(OptimisticLockingFailureException.class);
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    private void lose() {
        assertThat(redis.call("DEL", "lock:k")).as("the lock was still held").isEqualTo(1L);
    }

    static class Leased {
        @DistributedLock(key = "'k'", leaseTime = "1s")
        @Transactional
        public boolean run(Runnable work) {
            work.run();
            return true;
        }
    }
}
