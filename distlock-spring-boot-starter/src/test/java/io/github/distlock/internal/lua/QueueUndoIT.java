package io.github.distlock.internal.lua;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.ServerDependent;
import java.util.Collections;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The commands of queues and rate limiters are undone, and take effect, without a copy of their key. */
@ServerDependent
class QueueUndoIT extends OnRedis {
    private static final String STATE = """
            local pending = redis.call('XPENDING', 'q', 'g', '-', '+', 9)
            for _, entry in ipairs(pending) do table.remove(entry, 3) end
            return {redis.call('XRANGE', 'q', '-', '+'), pending, {unpack(redis.call('XINFO', 'GROUPS', 'q')[1], 1, 8)},
              #redis.call('XINFO', 'GROUPS', 'q'), redis.call('LRANGE', 'l', 0, -1), redis.call('EXISTS', 'l', 'm')}""";

    private LuaTemplate lua;

    @BeforeEach
    void start() {
        lua = app().lua();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "XACK q g 1-1 2-1",
                "XACK q g 1-1; XDEL q 1-1; XADD q 9-1 f 9",
                "XACK q g 1-1; XLEN q; XREADGROUP GROUP g c COUNT 1 STREAMS q >",
                "XADD q MAXLEN 5 9-1 f 9; EXPIRE q 100",
                "XADD q MAXLEN ~ 3 8-1 f 8; XADD q MAXLEN 4 9-1 f 9; XADD q 10-1 f 10",
                "XADD q NOMKSTREAM MINID 3 9-1 f 9",
                "XTRIM q MAXLEN 2",
                "XTRIM q MAXLEN ~ 2",
                "XTRIM q MINID 20; XADD q 9-1 f 9",
                "XREADGROUP GROUP g new STREAMS q >",
                "XREADGROUP GROUP g c STREAMS q 0",
                "XCLAIM q g new 0 1-1",
                "XAUTOCLAIM q g new 0 0-0 COUNT 2",
                "XGROUP CREATE q h $ MKSTREAM; XGROUP CREATECONSUMER q g new",
                "LREM l -1 b; LINSERT l BEFORE c x",
                "XTRIM m MINID 5; RPUSH m a",
                "RENAME l m",
                "ZADD z 2 b; PEXPIRE z 900"
            })
    void noDump(String commands) {
        String script = Stream.of(commands.split("; "))
                .map(command -> "redis.call('" + command.replace(" ", "', '") + "')\n")
                .collect(Collectors.joining());
        long dumps = redis.calls("dump");
        Object before = fill();
        assertThatThrownBy(() -> lua.execute(LuaCall.source(script + "error('late')"), void.class))
                .hasMessageEndingWith("late (nothing was changed)");
        assertThat(state()).isEqualTo(before);
        fill();
        lua.execute(LuaCall.source(script), void.class);
        Object after = state();
        fill();
        redis.call("EVAL", script, 0);
        assertThat(after).isEqualTo(state());
        assertThat(redis.calls("dump")).isEqualTo(dumps);
    }

    @Test
    void aScriptThatReadsTheStreamSeesItTrimmedAndIsStillUndone() {
        String script = "redis.call('XADD', 'q', 'MAXLEN', 2, '9-1', 'f', 9) local length = redis.call('XLEN', 'q') ";
        Object before = fill();
        assertThatThrownBy(() -> lua.execute(LuaCall.source(script + "error(length)"), void.class))
                .hasMessageEndingWith("2 (nothing was changed)");
        assertThat(state()).isEqualTo(before);
        assertThat(lua.execute(LuaCall.source(script + "return length"), long.class))
                .isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"xtrim", "xpending", "xrange", "xinfo"})
    void aUserWhoMayNotRunWhatHoldingBackNeedsStillGetsTheEffect(String denied) {
        redis.call("ACL", "SETUSER", "shop", "reset", "on", ">pw", "~*", "allchannels", "+@all", "-" + denied);
        fill();
        app("redis.username=shop", "redis.password=pw")
                .lua()
                .execute(
                        LuaCall.source(
                                "redis.call('XACK', 'q', 'g', '1-1') redis.call('XDEL', 'q', '5-1') redis.call('XADD', 'q', 'MINID', 3, '8-1', 'f', 8) redis.call('XADD', 'q', 'MAXLEN', 3, '9-1', 'f', 9)"),
                        void.class);
        assertThat(redis.list("XRANGE", "q", "-", "+"))
                .hasSize(3)
                .first()
                .asString()
                .contains("4-1");
        assertThat(redis.list("XPENDING", "q", "g").get(0)).isEqualTo(2L);
    }

    @Test
    void aFullServerRefusesACappedAdd() {
        RedisProcess full = closing(new RedisProcess());
        full.call("XADD", "q", "1-1", "f", 1);
        LuaTemplate onFull = app(full).lua();
        full.call("CONFIG", "SET", "maxmemory", 1);
        assertThatThrownBy(() ->
                        onFull.execute(LuaCall.source("redis.call('XADD', 'q', 'MAXLEN', 1, '*', 'f', 2)"), void.class))
                .hasMessageContainingAll("OOM", "(nothing was changed)");
    }

    @Test
    void aPushOfAsManyValuesAsLuaCanUnpackWorks() {
        assertThat(lua.execute(
                        LuaCall.source("return redis.call('RPUSH', 'l', unpack(ARGV))")
                                .args(Collections.nCopies(7999, "v")),
                        long.class))
                .isEqualTo(7999);
    }

    private Object fill() {
        redis.call("FLUSHALL");
        IntStream.rangeClosed(1, 5).forEach(i -> redis.call("XADD", "q", i + "-1", "f", i));
        redis.call("XGROUP", "CREATE", "q", "g", 0);
        redis.call("XREADGROUP", "GROUP", "g", "c", "COUNT", 3, "STREAMS", "q", ">");
        redis.call("RPUSH", "l", "a", "b", "c", "b", "d");
        redis.call("ZADD", "z", 1, "a");
        return state();
    }

    private Object state() {
        return redis.call("EVAL", STATE, 0);
    }
}
