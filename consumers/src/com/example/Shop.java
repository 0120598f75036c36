package com.example;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.OnBusy;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaScripts;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.redisson.api.RAtomicLong;
import org.redisson.api.RedissonClient;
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

    public boolean isLockedThroughThis() {
        return isLocked();
    }

    @DistributedLock(key = "'self'")
    public boolean isLocked() {
        return LockContext.find().isPresent();
    }
}
