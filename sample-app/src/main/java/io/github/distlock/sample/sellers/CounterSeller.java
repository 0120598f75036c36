package io.github.distlock.sample.sellers;

import static java.util.Objects.requireNonNullElse;

import org.redisson.api.RBucket;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.LongCodec;

/** A seller whose stock is one Redis counter. */
abstract class CounterSeller implements Seller {
    private final RedissonClient redis;
    private final String name;

    CounterSeller(RedissonClient redis, String name) {
        this.redis = redis;
        this.name = name;
    }

    /** Correct only while nobody else does the same. */
    Sale getThenSet(String sku, int quantity) {
        long units = remaining(sku);
        if (units < quantity) {
            return new Sale(false, units);
        }
        counter(sku).set(units - quantity);
        return new Sale(true, units - quantity);
    }

    @Override
    public long remaining(String sku) {
        return requireNonNullElse(counter(sku).get(), 0L);
    }

    @Override
    public void loadIfAbsent(String sku, long units) {
        counter(sku).setIfAbsent(units);
    }

    @Override
    public void reset(String sku, long units) {
        counter(sku).set(units);
    }

    private RBucket<Long> counter(String sku) {
        return redis.getBucket("stock:" + name + ":" + sku, LongCodec.INSTANCE);
    }
}
