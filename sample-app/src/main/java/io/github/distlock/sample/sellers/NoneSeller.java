package io.github.distlock.sample.sellers;

import org.redisson.api.RedissonClient;
import org.springframework.stereotype.Service;

/** Unprotected: buyers who read the same count all take the same unit. */
@Service("none")
class NoneSeller extends CounterSeller {
    NoneSeller(RedissonClient redis) {
        super(redis, "none");
    }

    @Override
    public Sale sell(String sku, int quantity) {
        return getThenSet(sku, quantity);
    }
}
