package com.example;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.OnBusy;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaScripts;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.redisson.api.RAtomicLong;
import org.redisson.api.RedissonClient;
import org.springframework.core.annotation.AliasFor;
import org.springframework.stereotype.Service;

/** Sells through both annotations. */
@Service
public class Shop {
    private final RedissonClient redis;

    /** The same script as a bean of its own. */
    @LuaScripts
    public interface Scripts {
        @AtomicLua(script = "distlock/deduct", keys = "'stock:' + #sku", args = "1")
        long deduct(String sku);
    }

    /** The shop's own name for a patient lock. */
    @Retention(RetentionPolicy.RUNTIME)
    @DistributedLock(key = "", waitTime = "60s")
    public @interface Guarded {
        @AliasFor(annotation = DistributedLock.class, attribute = "key")
        String value();
    }

    /** All three at once, one of them at a second level. */
    @Retention(RetentionPolicy.RUNTIME)
    @Idempotent(name = "count", key = "#id")
    @Guarded("'count'")
    @AtomicLua(
            source = "redis.call('INCRBY', KEYS[1], redis.call('EXISTS', KEYS[2]))",
            keys = {"'counted'", "'lock:count'"})
    public @interface CountedOnce {}

    public Shop(RedissonClient redis) {
        this.redis = redis;
    }

    @DistributedLock(key = "'stock:' + #sku", waitTime = "60s")
    public long deductLocked(String sku) {
        RAtomicLong stock = redis.getAtomicLong("stock:" + sku);
        long left = stock.get() - 1;
        stock.set(Math.max(0, left));
        return left;
    }

    @AtomicLua(script = "distlock/deduct", keys = "'stock:' + #sku", args = "1")
    public long deductByScript(String sku) {
        throw new UnsupportedOperationException();
    }

    /** It returns nothing, so it needs no Jackson. */
    @Idempotent(name = "ship", key = "#order")
    @DistributedLock(key = "'warehouse'", waitTime = "0s", onBusy = OnBusy.SKIP)
    public void ship(String order, List<Optional<Locale>> labels) {
        redis.getAtomicLong("shipped").incrementAndGet();
    }

    @Guarded("'composed'")
    public boolean isGuarded() {
        return LockContext.find().isPresent();
    }

    @CountedOnce
    public void count(String id) {
        throw new UnsupportedOperationException();
    }
}
