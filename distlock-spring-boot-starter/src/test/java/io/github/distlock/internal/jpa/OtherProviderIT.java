package io.github.distlock.internal.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.OnRedis;
import jakarta.persistence.EntityManager;
import org.junit.jupiter.api.Test;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** A mock stands for a provider other than Hibernate, bound to the thread as open-in-view does. */
class OtherProviderIT extends OnRedis {
    @Test
    void aLockInsideItsPersistenceContextIsRefusedUnlessTheRefreshIsOff() {
        EntityManager entities = mock();
        when(entities.getDelegate()).thenReturn(entities);
        TransactionSynchronizationManager.bindResource(this, new EntityManagerHolder(entities));
        closing(() -> TransactionSynchronizationManager.unbindResource(this));
        LockOptions key = LockOptions.key("k");

        assertThatThrownBy(() -> app().locks().execute(key, lock -> redis.call("INCR", "runs")))
                .hasMessageContainingAll("is not Hibernate's", "distlock.jpa.refresh=false");
        assertThat(redis.keys("lock:*")).isEmpty();
        Object runs = app("distlock.jpa.refresh=false").locks().execute(key, lock -> redis.call("INCR", "runs"));
        assertThat(runs).isEqualTo(1L);
    }
}
