package io.github.distlock.internal.lua;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InputsTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            quoteCharacter = '"',
            value = {
                "f(ARGV[1], ARGV[3]); 0; 3",
                "f(ARGV[i], 'ARGV[4]') -- ARGV[5]; 0; 0",
                "f(ARGV[1], ARGV[2] or 9); 0; 1",
                "x = tonumber(ARGV[1]) or 0; 0; 0",
                "if ARGV[2] then f(ARGV[1], ARGV[2], ARGV[3]) end; 0; 1",
                "if x == ARGV[2] then end; 0; 2",
                "if #ARGV > 1 then f(ARGV[2]) end; 0; 0",
                "if (ARGV[2]) then redis.call('EXPIRE', k, ARGV[2]) end; 0; 0",
                "if not (tonumber((ARGV[2]))) then f() end; 0; 0",
                "if nil ~= ARGV[2] then f(ARGV[2]) end; 0; 0",
                "if type(ARGV[2]) == x then end; 0; 0",
                "if ARGV[1] == 'set' then f(ARGV[2] .. 'x') end; 0; 0",
                "local ttl = ARGV[2] if ttl then redis.call('EXPIRE', k, ttl) end; 0; 0",
                "local n, ttl = tonumber(ARGV[1]), ARGV[2] f(n + 1) if ttl ~= nil then end; 1; 1",
                "local ttl = ARGV[1] ttl = ttl or 5 f(ttl + 1); 0; 0",
                "local a = ARGV[1] a, t.b = 1, 2 f(a + 1); 0; 0",
                "local a = ARGV[1] == x f(a .. 1); 0; 1",
                "local a = 1 do local a = ARGV[1] end f(a + 1); 0; 1",
                "ARGV[1] = 5 f(ARGV[1] + 1); 0; 0",
                "table.insert(ARGV, 5) f(ARGV[1] + 1); 0; 1",
                "local function f() return ARGV[1] + 1 end; 0; 1",
                "for i = 1, n do f(ARGV[1] + 1) end; 0; 1",
                "x = y and ARGV[1] + 1; 0; 1",
                "x = y and function() end or redis.call('GET', ARGV[1]); 0; 1",
                "if y then elseif ARGV[1] + 1 > 0 then end; 0; 1",
                "if y then return 0 end return redis.call('GET', ARGV[1]); 0; 1",
                "redis.call('SET', k, f(1, ARGV[1]), tostring(ARGV[2])); 0; 2",
                "return {ARGV[1], ARGV[2]}; 0; 2",
                "if ARGV[2] then f() end return ARGV[2]; 0; 0",
                "if #ARGV > 1 then f() end return ARGV[2]; 0; 0",
                "local key, n, ttl = KEYS[1], f(1, 2), ARGV[2] if ttl then f(ttl) end; 0; 0",
                "local ttl ttl = ARGV[2] if ttl then f(ttl) end; 0; 0",
                "local a, b = f() x, y = 1, ARGV[1] g(b + 1); 0; 1",
                "local key, n = KEYS[1], ARGV[1] redis.call('DECRBY', key, n); 1; 1",
                "return ARGV[2]; 2; 2",
                "redis.call('SET', f(k), ARGV[1], 'EX', tonumber(ARGV[2])); 2; 2",
                "if stock < tonumber(ARGV[1]) then return -1 end f(ARGV[2] + 1); 1; 2",
                "local key = 'user:' .. ARGV[3]; 3; 3",
                "local function f() return 1 end x = y or 1 local n = ARGV[1]:len(); 1; 1",
                "if y then f() end local n = tonumber(ARGV[2]) redis.call('DECRBY', k, n); 2; 2"
            })
    void findsTheArgumentsThatAScriptCannotDoWithoutAndThoseThatItExpects(String source, int needed, int expected) {
        Inputs inputs = new Inputs(new LuaText(source), Inputs.Table.ARGV);
        assertThat(List.of(inputs.needed(), inputs.expected())).containsExactly(needed, expected);
    }
}
