package io.github.distlock.benchmarks;

import io.github.distlock.testing.RedisProcess;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * One way to do a workload.
 *
 * @param call makes one call for the thread with this index, and tells whether it got through
 * @param servers whose commands are counted
 */
record Contestant(String name, int threads, IntPredicate call, List<RedisProcess> servers) {}
