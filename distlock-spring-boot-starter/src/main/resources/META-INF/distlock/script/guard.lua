-- The `redis` that a user's script sees: it counts steps, lets reads through, journals writes and holds messages back.
local resp, journal, error_line = 2
local wrote -- whether the server has accepted a command that may write
local read_key, read_value -- the latest GET
local repl, unshared -- once the script has limited replication: its mode, and the keys that may differ on a replica
local halted -- why the script was halted, if not for its steps

local function attempt(...)
  __steps = __steps - 25
  if __steps < 0 then
    __halt()
  end
  local name, key = ...

  if __any_case then
    name = string.upper(name or '?')
  end

  if command [[GET]] then
    read_key, read_value = key, redis.pcall(...)
    return read_value
  end

  if key == read_key and not inverses and not __read_only and type(read_value) == 'string'
    and (name == 'DECRBY' or name == 'INCRBY' or name == 'DECR' or name == 'INCR') then
    -- Check a counter, then move it: the hottest script of all has read its own inverse.
    inverses = {{'SET', key, read_value, 'KEEPTTL'}}
    local reply = redis.pcall(...)
    wrote = type(reply) == 'number'
    return reply
  end

  if command [[MGET EXISTS TYPE TTL PTTL STRLEN GETRANGE GETBIT BITCOUNT HGET HMGET HGETALL HEXISTS HLEN HKEYS HVALS HSCAN
    SISMEMBER SMISMEMBER SMEMBERS SCARD SRANDMEMBER SSCAN ZSCORE ZMSCORE ZCARD ZCOUNT ZRANK ZREVRANK ZRANGE ZREVRANGE ZSCAN
    ZRANGEBYSCORE ZREVRANGEBYSCORE ZRANGEBYLEX LLEN LINDEX LRANGE LPOS TIME PING ECHO INFO OBJECT PUBSUB]] then
    return redis.pcall(...)
  end

  if command [[XLEN XRANGE XREVRANGE XREAD XINFO XPENDING]] then
    if not held then
      return redis.pcall(...)
    end
  end

  if command [[PUBLISH SPUBLISH]] then
    if __read_only or select('#', ...) ~= 3 or not pcall(table.concat, {key or false, select(3, ...) or false}) then
      return {err = name .. (__read_only and ' is refused in a readOnly call' or ' needs a channel and a message')}
    elseif redis.acl_check_cmd and not redis.acl_check_cmd(...) then
      return {err = 'NOPERM this user may not ' .. name .. ' to that channel'}
    elseif not redis.acl_check_cmd and name == 'SPUBLISH' then
      return {err = 'SPUBLISH is not a command'}
    end
    local message, listeners = select(3, ...), 0
    if __reads_listeners then
      listeners = redis.pcall('PUBSUB', name == 'PUBLISH' and 'NUMSUB' or 'SHARDNUMSUB', key)[2]
      if not listeners or (name == 'PUBLISH' and redis.pcall('PUBSUB', 'NUMPAT') ~= 0) then
        __steps, halted = -1, 'the count of a ' .. name .. ' that is held back is unknown while anyone listens by pattern, '
          .. 'or without PUBSUB. Leave its reply unused, or set rollback = false'
        __halt()
      end
    end
    hold(true, function()
      redis.pcall(name, key, message)
    end)
    return listeners
  end

  local args, copies = {...}, resp ~= 2

  if __sets_repl then
    if repl then
      local differs = repl ~= redis.REPL_ALL
      for i = 2, #args do
        differs = differs or unshared[tostring(args[i])]
      end
      for i = 2, differs and #args or 0 do
        copies, unshared[tostring(args[i])] = true, true
      end
      redis.set_repl(redis.REPL_ALL) -- What was held back, and runs now, is for the replicas too.
    end
  end

  journal = journal or open_journal()
  redis.setresp(2)
  local ok, after = pcall(journal, name, args, copies)
  redis.setresp(resp)

  if __sets_repl then
    if repl then
      redis.set_repl(repl)
    end
  end

  if not ok then
    return {err = after}
  end
  local reply
  if args.changed then
    reply = redis.pcall(unpack(args, 1, select('#', ...)))
  else
    reply = redis.pcall(...)
  end
  if type(reply) ~= 'table' or not reply.err then
    wrote, reply = true, after and after(reply) or reply
  end
  return reply
end

local api = {
  pcall = attempt,
  call = function(...)
    local reply = attempt(...)
    if type(reply) == 'table' and reply.err then
      error(reply.err, 0)
    end
    return reply
  end,
  __index = function(_, name)
    if name == 'error_reply' then -- Redis 7's own would put ERR before a text of one word.
      return function(text)
        error_line = __line()
        return {err = tostring(text)}
      end
    elseif name == 'setresp' then
      return function(protocol)
        redis.setresp(protocol)
        resp = tonumber(protocol)
      end
    end

    if __sets_repl then
      if name == 'set_repl' then
        return function(mode)
          redis.set_repl(mode)
          repl, unshared = (repl or tonumber(mode) ~= redis.REPL_ALL) and tonumber(mode), unshared or {}
        end
      end
    end

    return redis[name]
  end,
}
setmetatable(api, api)

