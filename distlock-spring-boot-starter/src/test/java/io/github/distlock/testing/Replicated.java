package io.github.distlock.testing;

import java.util.List;

/** A deployment whose masters have replicas, and can fail over. */
public interface Replicated extends Deployment {
    @Override
    List<RedisProcess> servers();

    RedisProcess masterOf(String key);

    List<RedisProcess> replicasOf(RedisProcess master);

    /** Starts a planned failover, and gives the new master as soon as that says that it is one. */
    RedisProcess failOver(RedisProcess master);
}
