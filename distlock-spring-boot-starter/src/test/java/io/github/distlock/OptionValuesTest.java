package io.github.distlock;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.stock.StockOptions;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class OptionValuesTest {

    @Test
    void lockOptionsAreEqualExactlyWhenEveryOptionIs() {
        LockOptions key = LockOptions.key("a");
        assertValues(() -> List.of(
                LockOptions.key("a"),
                LockOptions.key("b"),
                LockOptions.keys(List.of("a", "b")),
                key.waitTime(ofSeconds(1)),
                key.leaseTime(ofSeconds(1)),
                key.minHoldTime(ofSeconds(1)),
                key.type(LockType.FAIR),
                key.permits(2),
                key.fenced(false),
                key.store("redis")));
        assertThat(LockOptions.keys(List.of("b", "a", "b")).store(" Redis"))
                .isEqualTo(LockOptions.keys(List.of("a", "b")).store("redis"));
        assertThat(key.permits(2).waitTime(ofSeconds(1)))
                .hasToString("EXCLUSIVE lock on [a], waitTime PT1S, permits 2");
    }

    @Test
    void luaCallsAreEqualExactlyWhenEveryOptionIs() {
        LuaCall call = LuaCall.script("a");
        assertValues(() -> List.of(
                LuaCall.script("a"),
                LuaCall.script("b"),
                LuaCall.source("a"),
                call.waitForReplicas(false),
                call.keys("k"),
                call.args("k"),
                call.args("k", 1),
                call.args((Object) new byte[] {1}),
                call.args((Object) new byte[] {2}),
                call.requestId("r"),
                call.rollback(false),
                call.readOnly(true)));
        assertThat(call.keys(List.of("k", "l")).args(new int[] {1, 2}, List.of(new byte[] {3})))
                .isEqualTo(call.keys("k", "l").args(1, 2, new byte[] {3}))
                .hasSameHashCodeAs(call.keys("k", "l").args(1, 2, new byte[] {3}));
        assertThat(LuaCall.source("local a\nreturn 1").keys("k").args(2).readOnly(true))
                .hasToString("source local a return 1, keys [k], args [2], readOnly");
    }

    @Test
    void stockOptionsAreEqualExactlyWhenEveryOptionIs() {
        assertValues(() -> List.of(
                StockOptions.segments(1),
                StockOptions.segments(2),
                StockOptions.segments(1).limitPerBuyer(2)));
        assertThat(StockOptions.segments(3).limitPerBuyer(1)).hasToString("segments 3, limitPerBuyer 1");
    }

    /** Each value equals its copy and no other, and has a text of its own. */
    private static void assertValues(Supplier<List<Object>> make) {
        List<Object> values = make.get();
        assertThat(values).isEqualTo(make.get()).hasSameHashCodeAs(make.get()).doesNotHaveDuplicates();
        assertThat(values.stream().map(String::valueOf)).doesNotHaveDuplicates();
    }
}
