package io.github.distlock.sample.sellers;

import io.github.distlock.lock.DistributedLock;
import org.redisson.api.RedissonClient;
import org.springframework.stereotype.Service;

/** The same lock, kept in ZooKeeper. */
@Service("zookeeper")
class ZookeeperSeller extends CounterSeller {
    private final LocalServers servers;

    ZookeeperSeller(RedissonClient redis, LocalServers servers) {
        super(redis, servers.zookeeperStock());
        this.servers = servers;
    }

    @Override
    @DistributedLock(key = "'stock:' + #sku", store = "zookeeper", waitTime = "10s")
    public Sale sell(String sku, int quantity) {
        return getThenSet(sku, quantity);
    }

    @Override
    public void prepare() {
        servers.startZookeeper();
    }
}
