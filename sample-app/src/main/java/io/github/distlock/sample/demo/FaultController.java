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
import java.util.ArrayList;
import java.util.List;
import org.redisson.api.RBucket;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Each route causes a real fault, and tells step by step what happened. */
@RestController
@RequestMapping("/demo/faults")
class FaultController {
    private static final String STOCK = "{demo}:stock";
    private static final String DEDUCT_TEN = "redis.call('DECRBY', KEYS[1], 10)\n";

    private final LuaTemplate lua;
    private final LockTemplate locks;
    private final RBucket<String> stock;

    FaultController(LuaTemplate lua, LockTemplate locks, RedissonClient redis) {
        this.lua = lua;
        this.locks = locks;
        this.stock = redis.getBucket(STOCK, StringCodec.INSTANCE);
    }

    @PostMapping("/half-way")
    @DistributedLock(key = "'demo'")
    List<String> failHalfWay() {
        LuaCall script =
                LuaCall.source(DEDUCT_TEN + "error('the payment was declined')").keys(STOCK);
        return List.of(
                "As Redis runs it: " + runOnFifteen(script.rollback(false)), "With distlock: " + runOnFifteen(script));
    }

    @PostMapping("/endless")
    @DistributedLock(key = "'demo'")
    List<String> loopForEver() {
        long start = System.nanoTime();
        String outcome =
                runOnFifteen(LuaCall.source(DEDUCT_TEN + "while true do end").keys(STOCK));
        return List.of(
                outcome, "Redis was serving again after " + NANOSECONDS.toMillis(System.nanoTime() - start) + " ms.");
    }

    @PostMapping("/lost-lock")
    @DistributedLock(key = "'demo'")
    List<String> deleteTheLock() {
        LockOptions key = LockOptions.key("demo:stock");
        List<String> steps = new ArrayList<>();
        try {
            locks.run(key, first -> {
                steps.add("A holds the lock, and its key is deleted.");
                locks.forceRelease(key);
                try (LockHandle second = locks.acquire(key)) {
                    steps.add("B takes the lock. Its write is " + write(second));
                }
                steps.add("A goes on. Its write is " + write(first));
            });
        } catch (LockLostException e) {
            steps.add("A's call ends in LockLostException.");
        }
        return steps;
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

    private String write(LockHandle holder) {
        LuaCall write = LuaCall.script("distlock/fenced-set")
                .keys(STOCK, "{demo}:fence")
                .args(holder.fencingToken(), 14);
        return (Boolean.TRUE.equals(lua.execute(write, boolean.class)) ? "accepted" : "refused") + " with token "
                + holder.fencingToken() + ".";
    }
}
