package io.github.distlock.benchmarks;

import io.github.distlock.testing.RedisProcess;
import java.time.Duration;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * One way to do a workload.
 *
 * @param call makes one call for the thread with this index, and tells whether it got through
 * @param servers whose commands are counted
 * @param longestPause a thread pauses before each call for a random time up to this, which is not counted as latency
 */
record Contestant(String name, int threads, IntPredicate call, List<RedisProcess> servers, Duration longestPause) {
    Contestant(String name, int threads, IntPredicate call, List<RedisProcess> servers) {
        this(name, threads, call, servers, Duration.ZERO);
    }
}
