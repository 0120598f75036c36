package io.github.distlock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.verifyNoInteractions;
import static org.mockito.Mockito.when;

import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LeaderElection;
import io.github.distlock.lock.LockAdmin;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.Locked;
import java.util.List;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.redisson.api.RedissonClient;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

/** A Boot test as the manual has it. */
@SpringBootTest(
        classes = {MockedTemplatesIT.Application.class, MockedTemplatesIT.Shop.class},
        properties = "redis.mode=embedded")
@DirtiesContext
class MockedTemplatesIT {

    @MockitoBean
    private LockTemplate locks;

    @MockitoBean
    private LuaTemplate lua;

    @MockitoBean
    private StockTemplate stock;

    @MockitoBean
    private IdempotencyTemplate idempotency;

    @MockitoBean
    private LockAdmin admin;

    @MockitoBean
    private LeaderElection election;

    @MockitoBean
    private CheckoutTemplate checkout;

    @MockitoBean
    private StockAdmin stockAdmin;

    @MockitoBean
    private Locked annotated;

    @Autowired
    private Shop shop;

    @Autowired
    private RedissonClient redisson;

    @ImportAutoConfiguration({DistlockAutoConfiguration.class, AopAutoConfiguration.class})
    @Configuration
    static class Application {}

    @Test
    void theOtherBeansCanBeMockedToo(@Autowired ApplicationContext context) {
        assertThat(context.getBean(LockAdmin.class)).isSameAs(admin);
        assertThat(context.getBean(LeaderElection.class)).isSameAs(election);
        assertThat(context.getBean(CheckoutTemplate.class)).isSameAs(checkout);
        assertThat(context.getBean(StockAdmin.class)).isSameAs(stockAdmin);
        assertThat(context.getBean(Locked.class)).isSameAs(annotated);
    }

    static class Shop {
        private final LockTemplate locks;
        private final LuaTemplate lua;
        private final StockTemplate stock;

        Shop(LockTemplate locks, LuaTemplate lua, StockTemplate stock) {
            this.locks = locks;
            this.lua = lua;
            this.stock = stock;
        }

        public List<Object> useTemplates() {
            return List.of(
                    locks.forceRelease(LockOptions.key("k").store("redis")),
                    lua.execute(LuaCall.script("distlock/deduct").keys("stock").args(1), Long.class),
                    stock.create("phone", 5, StockOptions.segments(2)));
        }

        @DistributedLock(key = "'k'")
        public boolean locked(BooleanSupplier body) {
            return body.getAsBoolean();
        }

        @AtomicLua(source = "return redis.call('INCR', KEYS[1])", keys = "'n'")
        public long count() {
            throw new UnsupportedOperationException();
        }

        @Idempotent(name = "once", key = "'k'")
        public String once() {
            return UUID.randomUUID().toString();
        }
    }

    @Test
    void theCodeThatCallsATemplateGetsTheMockWhichMatchesEqualOptions() {
        when(locks.forceRelease(LockOptions.key("k").store("redis"))).thenReturn(true);
        when(lua.execute(LuaCall.script("distlock/deduct").keys("stock").args(1), Long.class))
                .thenReturn(7L);
        when(stock.create("phone", 5, StockOptions.segments(2))).thenReturn(true);

        assertThat(shop.useTemplates()).containsExactly(true, 7L, true);
    }

    @Test
    void annotatedMethodsStillUseRedis() {
        assertThat(shop.locked(() -> redisson.getLock("lock:k").isLocked())).isTrue();
        assertThat(List.of(shop.count(), shop.count())).containsExactly(1L, 2L);
        assertThat(shop.once()).isEqualTo(shop.once());
        verifyNoInteractions(locks, lua, stock, idempotency);
    }
}
