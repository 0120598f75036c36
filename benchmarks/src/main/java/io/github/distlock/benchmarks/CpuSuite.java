package io.github.distlock.benchmarks;

import static java.util.Objects.requireNonNull;

import io.github.distlock.testing.App;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;

/** The time that one call takes on the one core of Redis, beside a peer's. */
final class CpuSuite {
    private static final int CALLERS = 256;

    private final Bench bench;

    CpuSuite(Bench bench) {
        this.bench = bench;
    }

    void run() throws IOException {
        App app = bench.app(bench.redis, ScriptSuite.Ours.class);
        StringRedisTemplate template = new StringRedisTemplate(bench.lettuce(bench.redis.port()));
        Calls.loadCounter(bench.redis);
        bench.report.table(
                "Redis's CPU time for one call",
                "call",
                "distlock, µs",
                "peer",
                "peer, µs",
                "peer's over ours",
                "range",
                "sent");
        IntPredicate lock = Locker.calls(List.of(Locker.distlock(bench, bench.redis)), CALLERS, () -> {});
        for (RedisLockType mode : RedisLockType.values()) {
            Locker peer = Locker.springIntegration(bench, bench.redis.port(), mode);
            compare(
                    "lock and release",
                    lock,
                    mode == RedisLockType.SPIN_LOCK ? "Spring Integration" : "Spring Integration, pub/sub",
                    Locker.calls(List.of(peer), CALLERS, () -> {}));
        }
        compare("script, with the undo", Calls.script(app), "StringRedisTemplate", Calls.scriptByHand(template));
        compare("order", Calls.order(app), "a hand-written script", Calls.orderByHand(template));
    }

    private void compare(String call, IntPredicate ours, String peer, IntPredicate theirs) {
        Contestant[] both = {bench.contestant("distlock", CALLERS, ours), bench.contestant(peer, CALLERS, theirs)};
        for (Contestant contestant : both) {
            bench.warmUp(contestant);
        }
        Map<String, List<Round>> rounds = bench.measure(both);
        List<Round> own = requireNonNull(rounds.get("distlock"));
        List<Round> other = requireNonNull(rounds.get(peer));
        double[] ratios = IntStream.range(0, own.size())
                .mapToDouble(i -> other.get(i).cpuMicros() / own.get(i).cpuMicros())
                .sorted()
                .toArray();
        bench.report.row(
                call,
                Round.median(own, Round::cpuMicros),
                peer,
                Round.median(other, Round::cpuMicros),
                Round.median(other, Round::cpuMicros) / Round.median(own, Round::cpuMicros),
                Report.range(ratios[0], ratios[ratios.length - 1]),
                Round.median(own, Round::scripts));
    }
}
