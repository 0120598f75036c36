package io.github.distlock.sample.sellers;

import io.github.distlock.lock.DistributedLock;
import org.redisson.api.RedissonClient;
import org.springframework.stereotype.Service;

/** Buyers take turns, on whichever instance they are. */
@Service("lock")
class LockSeller extends CounterSeller {
    LockSeller(RedissonClient redis) {
        super(redis, "lock");
    }

    @Override
    @DistributedLock(key = "'stock:' + #sku")
    public Sale sell(String sku, int quantity) {
        return getThenSet(sku, quantity);
    }
}
