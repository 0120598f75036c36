package com.example;

import io.github.distlock.lock.LeaderElection;
import io.github.distlock.lock.LockOptions;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.locks.LockSupport;
import org.redisson.api.RedissonClient;
import org.springframework.stereotype.Component;

@Component
class Deliveries {
    Deliveries(LeaderElection election, RedissonClient redis, Warehouse warehouse) {
        Queue<Warehouse.Delivery> queue = redis.getQueue("deliveries");
        election.lead(LockOptions.key("deliveries"), lock -> {
            while (!Thread.currentThread().isInterrupted()) {
                Warehouse.Delivery next = queue.peek();
                if (next == null) {
                    LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
                } else {
                    warehouse.receive(next);
                    queue.remove(next);
                }
            }
        });
    }
}
