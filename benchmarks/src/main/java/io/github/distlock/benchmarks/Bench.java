package io.github.distlock.benchmarks;

import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.github.distlock.testing.App;
import io.github.distlock.testing.RedisProcess;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.ValueOperations;

/** One suite's server and clients, and the method by which contestants are compared. */
final class Bench implements AutoCloseable {
    private static final int ROUNDS = 9;
    private static final int WARM_UPS = 4;
    private static final int LONGEST_WARM_UP = 30;
    private static final long QUIET_MILLIS = 300;
    private static final Duration ROUND = ofSeconds(1);

    final Report report;
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    final RedisProcess redis = closing(new RedisProcess());

    Bench(Report report) {
        this.report = report;
    }

    /** On few cores the JIT compiler needs long, and takes a core while it works. So this goes on until that has nearly stopped. */
    void warmUp(Contestant contestant) {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        for (int round = 0, quiet = 0; round < LONGEST_WARM_UP && quiet < 2; round++) {
            long before = compiler.getTotalCompilationTime();
            Round.run(contestant, ofSeconds(3));
            quiet = compiler.getTotalCompilationTime() - before < QUIET_MILLIS ? quiet + 1 : 0;
        }
    }

    /** For contestants whose code has not run yet. */
    void warmUpAndCompare(String workload, Contestant... contestants) {
        Stream.of(contestants).forEach(this::warmUp);
        compare(workload, contestants);
    }

    void compare(String workload, Contestant... contestants) {
        report.add(workload, measure(contestants));
    }

    /** The contestants take turns, and each round starts with the next, so that drift favours none. */
    Map<String, List<Round>> measure(Contestant... contestants) {
        return measure(ROUND, contestants);
    }

    Map<String, List<Round>> measure(Duration time, Contestant... contestants) {
        Map<String, List<Round>> rounds = new LinkedHashMap<>();
        Stream.of(contestants).forEach(contestant -> rounds.put(contestant.name(), new ArrayList<>()));
        for (int round = 0; round < WARM_UPS + ROUNDS; round++) {
            for (int turn = 0; turn < contestants.length; turn++) {
                Contestant contestant = contestants[(round + turn) % contestants.length];
                Round result = Round.run(contestant, time);
                if (round >= WARM_UPS) {
                    requireNonNull(rounds.get(contestant.name())).add(result);
                }
            }
        }
        return rounds;
    }

    Contestant contestant(String name, int threads, IntPredicate call) {
        return new Contestant(name, threads, call, List.of(redis));
    }

    App app(Object... parts) {
        return closing(new App(parts));
    }

    /** With Redisson's defaults. */
    RedissonClient redisson(int port) {
        Config config = new Config();
        config.useSingleServer().setAddress("redis://127.0.0.1:" + port);
        RedissonClient client = Redisson.create(config);
        opened.push(client::shutdown);
        return client;
    }

    LettuceConnectionFactory lettuce(int port) {
        LettuceConnectionFactory factory = new LettuceConnectionFactory("127.0.0.1", port);
        factory.start();
        opened.push(factory::destroy);
        return factory;
    }

    /** The body of a deduction under a lock, through a client that all contestants share. */
    Runnable getThenSet() {
        ValueOperations<String, String> values = new StringRedisTemplate(lettuce(redis.port())).opsForValue();
        values.set("units", "1000000000");
        return () -> values.set("units", String.valueOf(Long.parseLong(values.get("units")) - 1));
    }

    <T extends AutoCloseable> T closing(T resource) {
        opened.push(resource);
        return resource;
    }

    @Override
    public void close() throws Exception {
        for (AutoCloseable resource : opened) {
            resource.close();
        }
    }
}
