package io.github.distlock.internal.lua;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaScriptException;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Processes;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.ServerDependent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A script that fails or runs away changes nothing. */
@ServerDependent
class RollbackIT extends OnRedis {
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
    @ValueSource(strings = {"\uFEFF-- 扣减库存 do\r\n", "#!lua\n", "\uFEFF#!lua flags=\r\n", "--[[ 注释 while do ]]\r"})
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

    @ParameterizedTest
    @ValueSource(strings = {WRITE, "redis.call('GET', 'stock') " + WRITE, "redis.call('SET', 'stock', 1)"})
    void aFirstWriteThatTheServerRefusesIsReportedAsNoChange(String write) throws IOException {
        Path folder = Processes.newFolder();
        RedisProcess server = closing(new RedisProcess("dir " + folder));
        server.call("SET", "stock", 15);
        LuaTemplate refused = app(server).lua();
        LuaCall call = LuaCall.source(write).requestId("r");

        server.call("CONFIG", "SET", "maxmemory", 1);
        assertThatThrownBy(() -> refused.execute(call, void.class))
                .hasMessageContainingAll("OOM", "(nothing was changed)");
        server.call("CONFIG", "SET", "maxmemory", 0);

        Files.delete(folder);
        server.call("CONFIG", "SET", "save", "3600 1");
        server.call("BGSAVE");
        eventually(() -> assertThat(server.info("rdb_last_bgsave_status")).isEqualTo("err"));
        assertThatThrownBy(() -> refused.execute(call, void.class))
                .hasMessageContainingAll("MISCONF", "(nothing was changed)");
        assertThat(server.keys("*")).containsExactly("stock");
        assertThat(server.call("GET", "stock")).isEqualTo("15");
    }

    @Test
    void aDeniedInverseIsReportedOnlyIfThereWasSomethingToUndo() {
        RedisProcess server = closing(new RedisProcess("user shop on >pw ~* &* +@all -set -incr"));
        server.call("SET", "stock", 15);
        LuaTemplate denied =
                app(server, "redis.username=shop", "redis.password=pw").lua();
        assertThatThrownBy(() -> denied.execute(LuaCall.source("redis.call('INCR', 'stock')"), void.class))
                .hasMessageEndingWith("(nothing was changed)");
        for (String write : List.of(WRITE, "redis.call('GET', 'stock') " + WRITE)) {
            assertThatThrownBy(() -> denied.execute(LuaCall.source(write + "error('late')"), void.class))
                    .hasMessageContainingAll("its undo failed", "remain");
        }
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
    void theBudgetIsAsLargeAsItIsSetTo() {
        lua = app("distlock.lua.max-steps=5000").lua();
        LuaCall rounds = LuaCall.source(WRITE + "for i = 1, tonumber(ARGV[1]) do end");
        assertThat(undone(rounds.args(5000)).error()).contains("max-steps");
        lua.execute(rounds.args(4900), void.class);
        assertThat(redis.call("GET", "stock")).isEqualTo("5");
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

    @ParameterizedTest
    @ValueSource(
            strings = {
                "WAITLIST full",
                "库存不足",
                "NOSCRIPT x",
                "MOVED 1 127.0.0.1:1",
                "LOADING x",
                "NOREPLICAS Not enough good replicas to write.",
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
