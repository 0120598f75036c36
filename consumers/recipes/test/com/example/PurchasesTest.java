package com.example;

import static org.junit.jupiter.api.Assertions.assertThrows;

import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest(properties = {"redis.mode=embedded", "redis.address="})
class PurchasesTest {
    @Test
    void isBusyWhileSomeoneElseHasTheLock(@Autowired Purchases purchases, @Autowired LockTemplate locks) {
        try (LockHandle other = locks.acquire(LockOptions.key("product:1"))) {
            assertThrows(LockBusyException.class, () -> purchases.buy(1));
        }
    }
}
