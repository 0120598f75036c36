package io.github.distlock.sample.demo;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaScriptException;
import io.github.distlock.lua.LuaTemplate;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.IntPredicate;
import org.redisson.api.RBucket;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Each route causes a real fault, and tells step by step what happened. */
@RestController
@RequestMapping("/demo/faults")
class FaultController {
    private static final String STOCK = "{demo}:stock";
    private static final String DEDUCT_TEN = "redis.call('DECRBY', KEYS[1], 10)\n";
    private static final String HALF_WAY = DEDUCT_TEN + "error('the payment was declined')";
    private static final String ENDLESS = DEDUCT_TEN + "while true do end";

    private final LuaTemplate lua;
    private final LockTemplate locks;
    private final RBucket<String> stock;

    FaultController(LuaTemplate lua, LockTemplate locks, RedissonClient redis) {
        this.lua = lua;
        this.locks = locks;
        this.stock = redis.getBucket(STOCK, StringCodec.INSTANCE);
    }

    /** The script of each fault that runs one. */
    @GetMapping("/scripts")
    Map<String, String> scripts() {
        return Map.of("half-way", HALF_WAY, "endless", ENDLESS);
    }

    @PostMapping("/half-way")
    @DistributedLock(key = "'demo'")
    List<String> failHalfWay() {
        LuaCall script = LuaCall.source(HALF_WAY).keys(STOCK);
        return List.of(
                "As Redis runs it: " + runOnFifteen(script.rollback(false)), "With distlock: " + runOnFifteen(script));
    }

    @PostMapping("/endless")
    @DistributedLock(key = "'demo'")
    List<String> loopForEver() {
        long start = System.nanoTime();
        String outcome = runOnFifteen(LuaCall.source(ENDLESS).keys(STOCK));
        return List.of(
                outcome, "Redis was serving again after " + NANOSECONDS.toMillis(System.nanoTime() - start) + " ms.");
    }

    @PostMapping("/lost-lock")
    @DistributedLock(key = "'demo'")
    List<String> deleteTheLock() {
        return List.of(
                "A takes the lock and reads a stock of 15, to sell 1. Its lock is deleted, and B takes it to sell 10.",
                "With plain writes, " + sellTwice(this::writePlainly),
                "With fenced writes, " + sellTwice(this::writeFenced));
    }

    /** A reads, B reads and writes, and then A writes. */
    private String sellTwice(BiPredicate<LockHandle, Integer> write) {
        LockOptions key = LockOptions.key("demo:stock");
        StringBuilder story = new StringBuilder();
        stock.set("15");
        try {
            locks.run(key, a -> {
                int readByA = units();
                locks.forceRelease(key);
                int sold;
                try (LockHandle b = locks.acquire(key)) {
                    sold = sell("B", units(), 10, left -> write.test(b, left), story);
                }
                sold += sell(" and A", readByA, 1, left -> write.test(a, left), story);
                story.append(". That makes %d sold and %d left, so %d came from nowhere."
                        .formatted(sold, units(), sold + units() - 15));
            });
        } catch (LockLostException e) {
            story.append(" A's call ends in LockLostException.");
        }
        return story.toString();
    }

    /** Returns the units sold. */
    private static int sell(String holder, int read, int quantity, IntPredicate write, StringBuilder story) {
        boolean accepted = write.test(read - quantity);
        story.append("%s's write of %d is %s".formatted(holder, read - quantity, accepted ? "accepted" : "refused"));
        return accepted ? quantity : 0;
    }

    private String runOnFifteen(LuaCall script) {
        stock.set("15");
        String outcome = "The script succeeded";
        try {
            lua.execute(script, void.class);
        } catch (LuaScriptException e) {
            outcome = "Line " + e.line() + " failed, " + e.error();
        }
        return outcome + ". The stock was 15 and is " + stock.get() + ".";
    }

    private boolean writeFenced(LockHandle holder, int units) {
        LuaCall write = LuaCall.script("distlock/fenced-set")
                .keys(STOCK, "{demo}:fence")
                .args(holder.fencingToken(), units);
        return Boolean.TRUE.equals(lua.execute(write, boolean.class));
    }

    private boolean writePlainly(LockHandle holder, int units) {
        stock.set(String.valueOf(units));
        return true;
    }

    private int units() {
        return Integer.parseInt(stock.get());
    }
}
