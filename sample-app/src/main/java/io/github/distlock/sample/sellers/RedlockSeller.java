package io.github.distlock.sample.sellers;

import io.github.distlock.lock.DistributedLock;
import org.redisson.api.RedissonClient;
import org.springframework.stereotype.Service;

/** The same lock, granted by a majority of three servers. */
@Service("redlock")
class RedlockSeller extends CounterSeller {
    private final LocalServers servers;

    RedlockSeller(RedissonClient redis, LocalServers servers) {
        super(redis, servers.redlockStock());
        this.servers = servers;
    }

    @Override
    @DistributedLock(key = "'stock:' + #sku", store = "redlock", waitTime = "10s")
    public Sale sell(String sku, int quantity) {
        return getThenSet(sku, quantity);
    }

    @Override
    public void prepare() {
        servers.startRedlock();
    }
}
