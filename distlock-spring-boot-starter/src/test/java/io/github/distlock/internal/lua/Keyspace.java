package io.github.distlock.internal.lua;

import io.github.distlock.testing.RedisProcess;

/** All that a server holds, in a form that can be compared. It leaves out only what the manual says that the undo cannot restore. */
final class Keyspace {
    private static final String DESCRIBE = """
            local function sorted(items) table.sort(items) return items end
            local all = {}
            for _, key in ipairs(sorted(redis.call('KEYS', '*'))) do
              local kind, value = redis.call('TYPE', key).ok, {}
              if kind == 'hash' then
                for _, field in ipairs(sorted(redis.call('HKEYS', key))) do
                  table.insert(value, {field, redis.call('HGET', key, field), redis.pcall('HPEXPIRETIME', key, 'FIELDS', 1, field)[1]})
                end
              elseif kind == 'stream' then
                local fields = redis.call('XINFO', 'STREAM', key)
                for i = 1, #fields, 2 do
                  if not string.find('radix-tree-keys radix-tree-nodes max-deleted-entry-id recorded-first-entry-id', fields[i], 1, true) then
                    table.insert(value, {fields[i], fields[i + 1]})
                  end
                end
                table.insert(value, redis.call('XRANGE', key, '-', '+'))
                for _, group in ipairs(redis.call('XINFO', 'GROUPS', key)) do
                  table.insert(value, {unpack(group, 1, 10)})
                  for _, entry in ipairs(redis.call('XPENDING', key, group[2], '-', '+', 99)) do
                    table.insert(value, {entry[1], entry[2], entry[4]})
                  end
                end
              elseif kind == 'vectorset' then
                for _, element in ipairs(redis.call('VRANGE', key, '-', '+')) do
                  table.insert(value, {element, redis.call('VEMB', key, element), redis.call('VGETATTR', key, element)})
                end
              elseif kind == 'array' then
                value = {redis.call('ARSCAN', key, 0, 999), redis.call('ARNEXT', key)}
              else
                value = kind == 'string' and redis.sha1hex(redis.call('GET', key)) or kind == 'list' and redis.call('LRANGE', key, 0, -1)
                  or kind == 'set' and sorted(redis.call('SMEMBERS', key)) or redis.call('ZRANGE', key, 0, -1, 'WITHSCORES')
              end
              local expiry
              repeat
                local time, left, after = redis.call('TIME'), redis.call('PTTL', key), redis.call('TIME')
                expiry = tonumber(redis.pcall('PEXPIRETIME', key)) or left < 0 and left or time[1] * 1000 + math.floor(time[2] / 1000) + left
              until math.floor(time[2] / 1000) == math.floor(after[2] / 1000)
              table.insert(all, {key, kind, value, expiry})
            end
            return all
            """;

    private Keyspace() {}

    static Object of(RedisProcess server) {
        return server.call("EVAL", DESCRIBE, 0);
    }
}
