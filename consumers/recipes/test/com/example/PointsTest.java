package com.example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.github.distlock.lua.LuaScriptException;
import org.junit.jupiter.api.Test;
import org.redisson.api.RedissonClient;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;

@SpringBootTest(properties = {"redis.mode=embedded", "redis.address="})
class PointsTest {
    @Test
    void spendsOnceForAnOrderAndUndoesAnOverdraft(@Autowired Points points, @Autowired RedissonClient redis) {
        redis.getAtomicLong("points:ann").set(10);

        assertEquals(4, points.spend("ann", 6, "o1"));
        assertEquals(4, points.spend("ann", 6, "o1"));
        assertThrows(LuaScriptException.class, () -> points.spend("ann", 6, "o2"));
        assertEquals(4, redis.getAtomicLong("points:ann").get());
    }

    @Test
    void refusesANegativeAmount(@Autowired Points points, @Autowired RedissonClient redis) {
        assertThrows(LuaScriptException.class, () -> points.spend("bob", -5, "o1"));
        assertEquals(0, redis.getAtomicLong("points:bob").get());
    }
}
