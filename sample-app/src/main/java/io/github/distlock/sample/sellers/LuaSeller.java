package io.github.distlock.sample.sellers;

import org.redisson.api.RedissonClient;
import org.springframework.stereotype.Service;

/** Redis checks and deducts in one step, so nobody waits for a turn. */
@Service("lua")
class LuaSeller extends CounterSeller {
    private final StockScripts scripts;

    LuaSeller(RedissonClient redis, StockScripts scripts) {
        super(redis, "lua");
        this.scripts = scripts;
    }

    @Override
    public Sale sell(String sku, int quantity) {
        long left = scripts.deduct(sku, quantity);
        return left >= 0 ? new Sale(true, left) : new Sale(false, remainingIfKnown(sku));
    }
}
