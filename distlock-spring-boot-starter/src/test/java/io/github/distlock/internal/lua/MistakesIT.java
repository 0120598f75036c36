package io.github.distlock.internal.lua;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaScriptException;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Processes;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.ServerDependent;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a script's author is told of a wrong shebang or of a value that the call does not give. */
@ServerDependent
class MistakesIT extends OnRedis {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "lua flags=no-write",
                "lua flags=NO-WRITES",
                "lua flags=allow-omm",
                "lua flag=allow-oom",
                "lua no-writes",
                "lua flags=no-writes, allow-oom",
                "lua flags=no-writes,",
                "lua name=stock",
                "js",
                "/usr/bin/lua"
            })
    void aShebangThatRedisWouldRefuseIsRefused(String shebang) {
        LuaTemplate lua = app().lua();
        String source = "#!" + shebang + "\nreturn redis.call('DEL', 'k')";
        redis.call("SET", "k", 1);
        assertThatThrownBy(() -> redis.call("EVAL", source, 0)).hasMessageStartingWith("ERR");
        for (LuaCall call :
                List.of(LuaCall.source(source), LuaCall.source(source).rollback(false))) {
            assertThatThrownBy(() -> lua.execute(call, long.class))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContainingAll("'#!" + shebang + "'", "no-writes,allow-oom");
        }
        assertThat(redis.keys("k")).hasSize(1);
    }

    @Test
    void flagsThatRedisKnowsApply() {
        RedisProcess full = closing(new RedisProcess());
        LuaTemplate lua = app(full).lua();
        full.call("CONFIG", "SET", "maxmemory", 1);
        assertThat(lua.execute(LuaCall.source("#!lua  flags=\"no-writes\" \r\nreturn 1"), long.class))
                .isOne();
        if (!full.info("redis_version").startsWith("6.")) {
            assertThat(lua.execute(
                            LuaCall.source("#!lua flags=allow-oom,no-cluster\nreturn redis.call('INCR', 'n')"),
                            long.class))
                    .isOne();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "return redis.call('SET', KEYS[1], ARGV[2])",
                "redis.call('SET', KEYS[1], 1) return redis.call('EXPIRE', KEYS[1], ARGV[3])",
                "return redis.call('HSET', KEYS[1], ARGV[2], ARGV[1])",
                "return redis.call('MSET', KEYS[1], ARGV[2])",
                "return redis.call('PUBLISH', 'news', ARGV[2])",
                "return redis.call('INCR', KEYS[2])",
                "return 'user:' .. ARGV[2]",
                "local ttl, units = ARGV[3] or 5, 1 ¶ local wanted = tonumber(ARGV[2]) ¶ if units < wanted then return -1 end",
                "local function put(value) ¶ redis.call('SET', KEYS[1], value) end ¶ put(ARGV[2])",
                "local spare = {KEYS[2]} ¶ redis.call('EXPIRE', KEYS[1], ARGV[2])",
                "return cjson.decode(ARGV[2])"
            })
    void theErrorOfAMissingValueSaysHowManyWereGiven(String source) throws IOException {
        String script =
                "file:" + Files.writeString(Processes.newFolder().resolve("take.lua"), source.replace('¶', '\n'));
        LuaTemplate lua = app().lua();
        for (boolean rollback : List.of(true, false)) {
            assertThatThrownBy(() ->
                            lua.execute(LuaCall.script(script).keys("k").args(1).rollback(rollback), void.class))
                    .isInstanceOf(LuaScriptException.class)
                    .hasMessageContainingAll("take.lua", "(keys given: 1, arguments given: 1)");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"local ttl = ARGV[2] or 5\nreturn ttl + nil", "if not ARGV[2] then error('sold out', 0) end"})
    void anotherFailureIsNotBlamedOnAnOptionalValue(String source) {
        assertThatThrownBy(() -> app().lua().execute(LuaCall.source(source).args(1), void.class))
                .isInstanceOf(LuaScriptException.class)
                .hasMessageNotContaining("ARGV");
    }

    @Test
    void aMethodStartsWithoutAValueThatItsScriptCanDoWithout() {
        Cache cache = app(Cache.class).get(Cache.class);
        cache.put("v");
        assertThat(cache.get()).isEqualTo("v");
        assertThat(cache.holds("v")).isTrue();
        assertThat(redis.call("TTL", "k")).isEqualTo(-1L);
    }

    static class Cache {
        @AtomicLua(
                source = "redis.call('SET', 'k', ARGV[1]) if (ARGV[2]) then redis.call('EXPIRE', 'k', ARGV[2]) end",
                args = "#value")
        public void put(String value) {
            throw new UnsupportedOperationException();
        }

        @AtomicLua(
                source =
                        "if ARGV[1] == 'get' then return redis.call('GET', 'k') end return redis.call('SET', 'k', ARGV[2])",
                args = "'get'")
        public String get() {
            throw new UnsupportedOperationException();
        }

        @AtomicLua(
                source =
                        "local held = redis.call('GET', 'k') if held == ARGV[1] then return 1 end return held == ARGV[2]",
                args = "#value")
        public boolean holds(String value) {
            throw new UnsupportedOperationException();
        }
    }
}
