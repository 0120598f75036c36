package io.github.distlock.internal.lua;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.DistlockException;
import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Timer;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaScriptException;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.Timers;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.client.RedisException;

/** A call runs at most once, and says so when its outcome is unknown. */
class DeliveryIT extends OnRedis {
    private static final LuaCall DEDUCT =
            LuaCall.script("distlock/deduct").keys("stock").args(1);

    private LuaTemplate lua;

    @BeforeEach
    void start() {
        lua = app().lua();
        redis.call("SET", "stock", 15);
    }

    @Test
    void aLostReplyDeductsOnceAndWithARequestIdGetsItsAnswer() {
        Relay relay = relay();
        LuaTemplate through = app(relay).lua();
        through.execute(DEDUCT, long.class);
        relay.loseNextReplyTo("stock");
        // Spring's retry also matches on causes, and a rule for IOException must not repeat this script.
        assertThatThrownBy(() -> through.execute(DEDUCT, long.class))
                .isInstanceOf(OutcomeUnknownException.class)
                .hasCauseInstanceOf(RedisException.class);
        assertThat(through.execute(DEDUCT.requestId("first"), long.class)).isEqualTo(12);
        relay.loseNextReplyTo("stock");
        assertThat(through.execute(DEDUCT.requestId("second"), long.class)).isEqualTo(11);
        assertThat(relay.lostReplies()).isEqualTo(2);
        assertThat(redis.call("GET", "stock")).isEqualTo("11");
    }

    @Test
    void aReceiptRepeatsItsAnswerAndRefusesOtherArguments() {
        LuaCall call = LuaCall.source("return {redis.call('DECR', KEYS[1]), #KEYS, #ARGV, 3.9, false, {a = 2^53 - 1}}")
                .keys("stock")
                .args(1)
                .requestId("r");
        List<Object> answer = List.of(14L, 1L, 1L, 3.9, false, Map.of("a", (1L << 53) - 1));
        assertThat(Stream.of(1, 2).map(round -> lua.execute(call, Object.class)))
                .containsExactly(answer, answer);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> lua.execute(call.args(2), Object.class))
                .withMessageContaining("other arguments");
        assertThat((Long) redis.call("PTTL", redis.keys("distlock:receipt:*").get(0)))
                .isBetween(1L, 600_000L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCallThatCouldLeaveNoReceiptDoesNotRun(boolean rollback) {
        redis.call("ACL", "SETUSER", "shop", "reset", "on", ">pw", "~*", "&*", "+@all", "-set");
        LuaTemplate limited = app("redis.username=shop", "redis.password=pw").lua();
        LuaCall call = DEDUCT.rollback(rollback).requestId("r");
        assertThatThrownBy(() -> limited.execute(call, long.class))
                .isInstanceOf(LuaScriptException.class)
                .hasMessageContainingAll("may not SET the receipt", "(nothing was changed)");
        assertThat(redis.call("GET", "stock")).isEqualTo("15");
        redis.call("ACL", "SETUSER", "shop", "+set");
        assertThat(Stream.of(1, 2).map(round -> limited.execute(call, long.class)))
                .containsExactly(14L, 14L);
    }

    @Test
    void aCallThatCannotReadItsReceiptDoesNotRunAgain() {
        LuaCall call = LuaCall.source("return redis.call('DECR', KEYS[1])")
                .keys("stock")
                .rollback(false)
                .requestId("r");
        assertThat(lua.execute(call, long.class)).isEqualTo(14);
        redis.call("ACL", "SETUSER", "blind", "reset", "on", ">pw", "~*", "&*", "+@all", "-get");
        LuaTemplate limited = app("redis.username=blind", "redis.password=pw").lua();
        assertThatThrownBy(() -> limited.execute(call, long.class))
                .isInstanceOf(DistlockException.class)
                .hasMessageStartingWith("Redis refused");
        assertThat(redis.call("GET", "stock")).isEqualTo("14");
    }

    @Test
    void aReceiptLastsAsLongAsItIsSetTo() {
        app("distlock.lua.receipt-ttl=1d").lua().execute(DEDUCT.requestId("r"), long.class);
        assertThat((Long) redis.call("TTL", redis.keys("distlock:receipt:*").get(0)))
                .isBetween(80_000L, 86_400L);
    }

    @Test
    void callsThatTravelTogetherKeepTheirOwnOutcomesAndSurviveAFlushedCache() {
        lua.execute(DEDUCT, long.class);
        redis.call("SCRIPT", "FLUSH");
        redis.freeze();
        List<CompletableFuture<Long>> calls = Stream.of(DEDUCT, LuaCall.source("return +"), DEDUCT.args(0), DEDUCT)
                .map(call -> lua.executeAsync(call, Long.class))
                .toList();
        redis.thaw();
        assertThat(List.of(finish(calls.get(0)), finish(calls.get(3)))).containsExactlyInAnyOrder(13L, 12L);
        assertThatThrownBy(() -> finish(calls.get(1)))
                .isInstanceOf(LuaScriptException.class)
                .hasMessageContaining("line 1");
        assertThatThrownBy(() -> finish(calls.get(2))).hasMessageContaining("quantity");
    }

    @Test
    void aLoneCallWaitsForNoTimer() {
        Timers timers = new Timers(Timer.REQUEST_TIMEOUT, Timer.RETRY);
        assertThat(finish(app(timers).lua().executeAsync(DEDUCT, Long.class))).isEqualTo(14);
        assertThat(timers.isHolding()).isTrue();
    }

    @Test
    void onAFrozenServerOnlyTheCallThatWasSentMayHaveRun() {
        LuaTemplate brief = app("distlock.lua.timeout=500ms").lua();
        eventually(() -> brief.execute(DEDUCT.args(99), long.class));
        redis.freeze();
        assertThatThrownBy(() -> brief.execute(DEDUCT, Long.class)).isInstanceOf(OutcomeUnknownException.class);
        assertThatThrownBy(() -> brief.execute(DEDUCT, Long.class)).isInstanceOf(StoreUnavailableException.class);
        redis.thaw();
        eventually(() -> assertThat(brief.execute(LuaCall.source("return redis.call('GET', 'stock')"), long.class))
                .isEqualTo(14));
    }

    @Test
    void worksAtItsLimitsAndRefusesPastThem() {
        LuaCall count = LuaCall.source("return #KEYS + #ARGV");
        assertThat(lua.execute(
                        count.keys(Collections.nCopies(10_000, "k")).args(Collections.nCopies(100_000, "")), int.class))
                .isEqualTo(110_000);
        assertThat(lua.execute(
                        LuaCall.source("return redis.call('SADD', 'set', unpack(ARGV))")
                                .args(IntStream.range(0, 7000).boxed().toList()),
                        int.class))
                .isEqualTo(7000);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> lua.execute(count.keys(Collections.nCopies(10_001, "k")), int.class))
                .withMessageContaining("10000 keys");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> lua.execute(count.args(Collections.nCopies(100_001, "")), int.class))
                .withMessageContaining("100000 arguments");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> lua.execute(LuaCall.source("-".repeat((1 << 20) + 1)), int.class))
                .withMessageContaining("longer than");
    }
}
