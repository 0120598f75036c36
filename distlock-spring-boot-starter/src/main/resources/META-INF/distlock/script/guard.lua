-- The `redis` that a user's script sees: it counts steps, lets reads through, journals writes and holds messages back.
local COMMAND_STEPS = 25
local READS = ' GET MGET EXISTS TYPE TTL PTTL STRLEN GETRANGE GETBIT BITCOUNT HGET HMGET HGETALL HEXISTS HLEN HKEYS\
 HVALS SISMEMBER SMISMEMBER SMEMBERS SCARD SRANDMEMBER ZSCORE ZCARD ZCOUNT ZRANK ZREVRANK ZRANGE ZREVRANGE LLEN\
 ZRANGEBYSCORE ZREVRANGEBYSCORE LINDEX LRANGE XLEN XRANGE XREVRANGE XINFO TIME PING ECHO INFO OBJECT PUBSUB '
local WRITES_FIRST_KEY = ' SET SETEX PSETEX SETNX GETSET GETDEL GETEX APPEND SETRANGE SETBIT EXPIRE PEXPIRE EXPIREAT\
 PEXPIREAT LREM LINSERT XADD XDEL XTRIM SINTERSTORE SUNIONSTORE SDIFFSTORE ZINTERSTORE ZUNIONSTORE ZDIFFSTORE PFADD '
local messages, resp, error_line = nil, 2, nil

local function listed(names, name)
  local at, to = string.find(names, ' ' .. name, 1, true)
  while at and (string.byte(names, to + 1) or 0) > 32 do
    at, to = string.find(names, ' ' .. name, to + 1, true)
  end
  return at
end

-- Asks the server about a command that is on no list. Returns the keys that it may write.
local function keys_written(name, args)
  local info = call('COMMAND', 'INFO', name)[1]
  for _, flag in ipairs(info and info[3] or {}) do
    if flag.ok == 'readonly' then
      return {}
    end
  end
  local leaves_database = name == 'MOVE' or name == 'MIGRATE' or (name == 'COPY' and #args > 4)
  local keys = info and not leaves_database and redis.pcall('COMMAND', 'GETKEYS', unpack(args))
  if not keys or not keys[1] then
    error(name .. (info and ' with these arguments cannot be undone, so it needs rollback = false' or ' is not a command'), 0)
  end
  return keys
end

local function journal(name, args)
  local after = not __read_only and resp == 2 and args[2] and prepare(name, args)
  if after then
    return after
  end
  local keys = (name == 'DEL' or name == 'UNLINK') and {unpack(args, 2)}
    or (listed(WRITES_FIRST_KEY, name) and {args[2]}) or keys_written(name, args)
  for _, key in ipairs(keys) do
    if __read_only then
      error(name .. ' writes, but the call is readOnly', 0)
    end
    snapshot(key)
  end
end

local function attempt(...)
  __steps = __steps - COMMAND_STEPS
  if __steps < 0 then
    __halt()
  end
  local name = string.upper(... or '?')
  if name == 'GET' or (name ~= 'DECRBY' and listed(READS, name)) then
    return redis.pcall(...)
  elseif name == 'PUBLISH' or name == 'SPUBLISH' then
    local _, channel, message = ...
    if __read_only or select('#', ...) ~= 3 or not pcall(table.concat, {channel or false, message or false}) then
      return {err = name .. (__read_only and ' is refused in a readOnly call' or ' needs a channel and a message')}
    elseif version > 0 and not redis.acl_check_cmd(...) then
      return {err = 'NOPERM this user may not ' .. name .. ' to that channel'}
    end
    messages = messages or {}
    messages[#messages + 1] = {...}
    return 0
  end
  if resp == 3 then
    redis.setresp(2)
  end
  local ok, after = pcall(journal, name, {...})
  if resp == 3 then
    redis.setresp(3)
  end
  if not ok then
    return {err = after}
  end
  local reply = redis.pcall(...)
  if after and after ~= true and not (type(reply) == 'table' and reply.err) then
    after(reply)
  end
  return reply
end

local api = setmetatable({
  pcall = attempt,
  call = function(...)
    local reply = attempt(...)
    if type(reply) == 'table' and reply.err then
      error(reply.err, 0)
    end
    return reply
  end,
}, {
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
    return redis[name]
  end,
})
