package io.github.distlock.benchmarks;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.Relay;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;
import org.springframework.transaction.annotation.Transactional;

/** How many round trips a caller waits for, when a relay delays the bytes and the callers arrive at random moments. */
final class NetworkSuite {
    private static final int CALLERS = 16;
    static final Duration EACH_WAY = ofMillis(5);
    static final String YARDSTICK = "script, StringRedisTemplate";

    private final Bench bench;

    NetworkSuite(Bench bench) {
        this.bench = bench;
    }

    void run() throws IOException {
        Relay network = bench.closing(new Relay(bench.redis.port()));
        StringRedisTemplate template = new StringRedisTemplate(bench.lettuce(network.port()));
        App app = bench.app(network, Database.class, Shop.class, ScriptSuite.Ours.class);
        Shop shop = app.get(Shop.class);
        Calls.loadCounter(bench.redis);
        Map<String, IntPredicate> calls = new LinkedHashMap<>();
        calls.put(YARDSTICK, Calls.scriptByHand(template));
        calls.put("script", Calls.script(app));
        calls.put("order", Calls.order(app));
        calls.put("lock and release", onOwnKeys(Locker.distlock(bench, network)));
        Map<String, IntPredicate> replicated = new LinkedHashMap<>(calls);
        calls.put(
                "lock and release, Spring Integration",
                onOwnKeys(Locker.springIntegration(bench, network.port(), RedisLockType.SPIN_LOCK)));
        calls.put("lock and release, RLock", onOwnKeys(Locker.rlock(bench, network.port())));
        calls.put("lock around a transaction", shop::commit);
        calls.put(
                "five free keys in one lock",
                thread -> shop.lockAll(
                        IntStream.range(0, 5).mapToObj(i -> thread + ":" + i).toList()));
        calls.put("@Idempotent, first", thread -> shop.pay(Calls.newId()));
        calls.put("@Idempotent, repeated", thread -> shop.pay("thread" + thread));
        calls.forEach((name, call) -> Round.run(bench.contestant(name, CALLERS, call), ofSeconds(2)));

        network.delay(EACH_WAY);
        compare("Round trips", calls);
        Relay link = bench.closing(new Relay(bench.redis.port()));
        bench.closing(bench.redis.addReplica(link.port()));
        compare("Round trips, with a replica beside the master", replicated);
        link.delay(EACH_WAY);
        compare("Round trips, with a replica one round trip away", replicated);
    }

    /** One of the calls is the yardstick. */
    void compare(String title, Map<String, IntPredicate> calls) {
        Map<String, List<Round>> rounds = bench.measure(calls.entrySet().stream()
                .map(call -> new Contestant(
                        call.getKey(), CALLERS, call.getValue(), List.of(bench.redis), EACH_WAY.multipliedBy(2)))
                .toArray(Contestant[]::new));
        double roundTrip = Round.median(requireNonNull(rounds.get(YARDSTICK)), Round::p50);
        bench.report.table(title, "call", "round trips", "p50, ms", "p99, ms");
        rounds.forEach((name, own) -> bench.report.row(
                name,
                Round.median(own, Round::p50) / roundTrip,
                Round.median(own, Round::p50),
                Round.median(own, Round::p99)));
    }

    private static IntPredicate onOwnKeys(Locker client) {
        return Locker.calls(List.of(client), CALLERS, () -> {});
    }

    static class Shop {
        @DistributedLock(key = "'account:' + #account")
        @Transactional
        public boolean commit(int account) {
            return true;
        }

        @DistributedLock(key = "#keys")
        public boolean lockAll(List<String> keys) {
            return true;
        }

        @Idempotent(name = "pay", key = "#id")
        public boolean pay(String id) {
            return true;
        }
    }
}
