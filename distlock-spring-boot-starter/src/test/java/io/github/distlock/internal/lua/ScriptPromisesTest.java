package io.github.distlock.internal.lua;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaScriptException;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Processes;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Relay;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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

class ScriptPromisesTest extends OnRedis {
    private static final LuaCall DEDUCT =
            LuaCall.script("distlock/deduct").keys("stock").args(1);
    private static final String WRITE = "redis.call('DECRBY', 'stock', 10)\n";

    private LuaTemplate lua;

    @BeforeEach
    void start() {
        lua = app().lua();
        redis.call("SET", "stock", 15);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "error('broken')",
                "error({err = 'broken'})",
                "local x = nil + 1",
                "redis.call('LPUSH', 'stock', 1)",
                "return redis.call('LPUSH', 'stock', 1)",
                "return redis.error_reply('broken')",
                "assert(false)",
                "error()",
                "return undefined_name",
                "redis.call('GET', {})",
                "redis.call('SET')",
                "redis.call('')",
                "redis.call(' ', 'stock')",
                "redis.call()",
                "return redis.error_reply(404)"
            })
    void aFailureIsUndoneAndNamesTheScriptAndItsLine(String failure) throws IOException {
        String script =
                "file:" + Files.writeString(Processes.newFolder().resolve("half.lua"), "-- first\n" + WRITE + failure);
        LuaScriptException e = undone(LuaCall.script(script));
        assertThat(e.script()).isEqualTo(script);
        assertThat(e.line()).isEqualTo(3);
        assertThat(e.error()).doesNotContain("user_script:");
    }

    @ParameterizedTest
    @ValueSource(strings = {"\uFEFF-- 扣减库存 do\r\n", "#!lua\n", "\uFEFF#!lua name=x\r\n", "--[[ 注释 while do ]]\r"})
    void filesAsEditorsSaveThemKeepTheirLines(String firstLine) throws IOException {
        Path file = Files.writeString(
                Processes.newFolder().resolve("saved.lua"),
                firstLine + WRITE.replace("\n", "\r\n") + "error('库存不足') -- 结束");
        assertThat(undone(LuaCall.script("file:" + file)))
                .extracting(LuaScriptException::line, LuaScriptException::error)
                .containsExactly(3, "库存不足");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "while true do end",
                "repeat until false",
                "for i = 1, math.huge do end",
                "local function f() return f() end f()",
                "for _ in function() return 1 end do end",
                "while true do pcall(function() while true do end end) end",
                "pcall(function() while true do end end) return 1",
                "while true do redis.pcall('INCR', 'stock') end",
                "local function f() while true do xpcall(f, f) end end f()",
                "coroutine.resume(coroutine.create(function() while true do end end))"
            })
    void anEndlessScriptIsStoppedAndUndone(String loop) {
        assertThat(undone(LuaCall.source(WRITE + loop)).error()).contains("max-steps");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "redis.call('FLUSHALL')",
                "redis.call('SELECT', 1)",
                "redis.call('MOVE', 'stock', 1)",
                "redis.call('COPY', 'stock', 'c', 'DB', 1)",
                "redis.call('SWAPDB', 0, 1)",
                "loadstring('return 1')()",
                "getfenv(0).redis.call('DEL', 'stock')"
            })
    void whatCannotBeUndoneIsRefused(String statement) {
        assertThat(undone(LuaCall.source(WRITE + statement)).error()).contains("rollback = false");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "_G.redis.call('DEL', 'stock')",
                "server.call('DEL', 'stock')",
                "redis.setresp(3) redis.call('ZADD', 'z', 1, 'a') redis.call('DEL', 'stock')",
                "redis.call('SETEX', 'stock', 100, 1)",
                "redis.call('PEXPIRE', 'stock', 1)",
                "local function f() f() end f()",
                "local t = {} t[1] = t return t",
                "end redis.call('DEL', 'stock') do"
            })
    void thereIsNoWayAroundTheUndo(String statement) {
        undone(LuaCall.source(WRITE + statement + (statement.contains("return") ? "" : " error('late')")));
    }

    @Test
    void aServerThatIsOutOfMemoryCanStillBeCleanedUp() {
        RedisProcess full = closing(new RedisProcess());
        full.call("HSET", "h", "f", 1);
        LuaTemplate onFull = app(full).lua();
        full.call("CONFIG", "SET", "maxmemory", 1);
        assertThatThrownBy(() -> onFull.execute(LuaCall.source("redis.call('DEL', 'h') error('late')"), void.class))
                .hasMessageEndingWith("late (nothing was changed)");
        assertThat(onFull.execute(LuaCall.source("return redis.call('DEL', 'h')"), int.class))
                .isOne();
    }

    @Test
    void messagesAreHeldBackUntilSuccess() {
        long before = redis.calls("publish");
        undone(LuaCall.source("redis.call('PUBLISH', 'news', 1) error('late')"));
        assertThat(redis.calls("publish")).isEqualTo(before);
        assertThat(lua.execute(LuaCall.source("return redis.call('PUBLISH', 'news', 1)"), long.class))
                .isZero();
        assertThat(redis.calls("publish")).isEqualTo(before + 1);
    }

    @Test
    void commonWritesAreUndoneWithNoCopyOfTheCollection() {
        String writes =
                "redis.call('HSET', 'h', ARGV[1], 1) redis.call('SADD', 'e', ARGV[1]) redis.call('ZADD', 'z', 1, ARGV[1]) redis.call('LPUSH', 'l', 1) redis.call('XADD', 'x', '*', 'f', 1) redis.call('EXPIRE', 'h', 100) ";
        redis.call("EVAL", writes, 0, "a");
        long dumps = redis.calls("dump");
        undone(LuaCall.source(writes + "error('late')").args("b"));
        assertThat(redis.calls("dump")).isEqualTo(dumps);
    }

    @Test
    void withoutRollbackWritesStayAndThereIsNoBudget() {
        assertThatThrownBy(() -> lua.execute(
                        LuaCall.source(WRITE + "for i = 1, 2e6 do end error('late')")
                                .rollback(false),
                        void.class))
                .isInstanceOfSatisfying(
                        LuaScriptException.class,
                        e -> assertThat(e)
                                .extracting("rolledBack", "line", "error")
                                .containsExactly(false, 2, "late"));
        assertThat(redis.call("GET", "stock")).isEqualTo("5");
    }

    @Test
    void aReadOnlyCallRefusesWritesAndIsRetried() {
        assertThat(undone(LuaCall.source(WRITE).readOnly(true)).error()).contains("readOnly");
        assertThat(undone(LuaCall.source("#!lua flags=no-writes\n" + WRITE)).error())
                .contains("readOnly");
        Relay relay = relay();
        LuaTemplate through = app(relay).lua();
        relay.loseNextReplyTo("stock");
        assertThat(through.execute(
                        LuaCall.source("return redis.call('GET', KEYS[1]) + redis.call('BITPOS', KEYS[1], 0)")
                                .keys("stock")
                                .readOnly(true),
                        long.class))
                .isEqualTo(15);
    }

    @Test
    void aLostReplyDeductsOnceAndWithARequestIdGetsItsAnswer() {
        Relay relay = relay();
        LuaTemplate through = app(relay).lua();
        through.execute(DEDUCT, long.class);
        relay.loseNextReplyTo("stock");
        assertThatThrownBy(() -> through.execute(DEDUCT, long.class)).isInstanceOf(OutcomeUnknownException.class);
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
    @ValueSource(
            strings = {
                "WAITLIST full",
                "库存不足",
                "NOSCRIPT x",
                "MOVED 1 127.0.0.1:1",
                "LOADING x",
                "READONLY You can't write against a read only replica.",
                "two\r\nlines"
            })
    void anErrorTextRunsOnceAndArrivesIntact(String text) {
        assertThat(undone(LuaCall.source("return redis.error_reply(ARGV[1])").args(text))
                        .error())
                .isEqualTo(text);
        assertThatThrownBy(() -> lua.execute(
                        LuaCall.source(WRITE + "error(ARGV[1], 0)").args(text).rollback(false), void.class))
                .hasMessageContaining(text);
        assertThat(redis.call("GET", "stock")).isEqualTo("5");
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
    void onAFrozenServerOnlyTheCallThatWasSentMayHaveRun() {
        LuaTemplate brief = app("distlock.lua.timeout=500ms").lua();
        eventually(() -> brief.execute(DEDUCT.args(99), long.class));
        redis.freeze();
        List<CompletableFuture<Long>> calls = Stream.of(DEDUCT, DEDUCT)
                .map(call -> brief.executeAsync(call, Long.class))
                .toList();
        assertThatThrownBy(() -> finish(calls.get(0))).isInstanceOf(OutcomeUnknownException.class);
        assertThatThrownBy(() -> finish(calls.get(1))).isInstanceOf(StoreUnavailableException.class);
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

    private LuaScriptException undone(LuaCall call) {
        Throwable failure = catchThrowable(() -> lua.execute(call, void.class));
        assertThat(failure)
                .isInstanceOfSatisfying(
                        LuaScriptException.class,
                        e -> assertThat(e.rolledBack()).as(e.getMessage()).isTrue());
        assertThat(List.of(redis.call("GET", "stock"), redis.call("TTL", "stock")))
                .containsExactly("15", -1L);
        return (LuaScriptException) failure;
    }
}
