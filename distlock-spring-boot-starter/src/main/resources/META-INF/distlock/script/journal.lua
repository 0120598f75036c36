-- The undo journal. Inverses run last to first. Expiry times are put back after them, since an inverse may re-create
-- its key. A script keeps nothing between calls, so each call pays for making these functions: they are made only when
-- needed, and the command tables are strings and if-chains.
local function open_journal(inverses)
  local WRITES_FIRST_KEY = ' SET SETEX PSETEX SETNX GETSET GETDEL GETEX APPEND SETRANGE SETBIT EXPIRE PEXPIRE \
    EXPIREAT PEXPIREAT LREM LINSERT XADD XDEL XTRIM PFADD SINTERSTORE SUNIONSTORE SDIFFSTORE ZINTERSTORE ZUNIONSTORE \
    ZDIFFSTORE '
  local call, version = redis.call, redis.REDIS_VERSION_NUM or 0
  local expiries = {}
  local saved, timed = {}, {} -- keys whose whole value, and whose expiry, is in the journal already

  local function record(...)
    if not saved[select(2, ...)] then
      inverses[#inverses + 1] = {...}
    end
  end

  local function now()
    local time = call('TIME')
    return time[1] * 1000 + math.floor(time[2] / 1000)
  end

  -- Comes before each command that may change a key's expiry or remove the key.
  local function keep_expiry(key)
    if timed[key] then
      return
    end
    local at
    if version > 0 then
      at = call('PEXPIRETIME', key)
    else
      repeat -- Redis 6.2 tells only the time left, which is exact if the clock has not moved meanwhile.
        local before, left = now(), call('PTTL', key)
        at = left < 0 and left or before + left
      until left < 0 or now() == before
    end
    timed[key] = true
    if at ~= -2 then
      expiries[#expiries + 1] = at == -1 and {'PERSIST', key} or {'PEXPIREAT', key, string.format('%.0f', at)}
    end
  end

  local function keep_string(key)
    if not saved[key] then
      local value = call('GET', key)
      inverses[#inverses + 1] = value and {'SET', key, value, 'KEEPTTL'} or {'DEL', key}
      saved[key] = true
    end
  end

  local function snapshot(key)
    keep_expiry(key)
    local kind = not saved[key] and call('TYPE', key).ok
    if kind == 'string' or kind == 'none' then
      keep_string(key)
    elseif kind then
      local probe = redis.pcall('RESTORE', key, 0, '').err
      -- A server that is out of memory lets a script write once it has deleted something.
      if not string.find(probe, 'BUSYKEY', 1, true) and not string.find(probe, 'OOM ', 1, true) then
        error('this write needs RESTORE for its undo: ' .. probe, 0)
      end
      record('RESTORE', key, 0, call('DUMP', key), 'REPLACE')
      saved[key] = true
    end
  end

  -- Journals the state of some members of a hash ('H'), a set ('S') or a sorted set ('Z').
  local function keep_members(kind, key, names, first, step, last)
    for i = first, saved[key] and 0 or last or #names, step do
      local name = names[i]
      if kind == 'S' then
        record(call('SISMEMBER', key, name) == 1 and 'SADD' or 'SREM', key, name)
      else
        local old = call(kind == 'H' and 'HGET' or 'ZSCORE', key, name)
        if not old then
          record(kind == 'H' and 'HDEL' or 'ZREM', key, name)
        elseif kind == 'Z' then
          record('ZADD', key, old, name)
        else
          -- Fields can expire from Redis 7.4 and Valkey 9, which calls itself 7.2.4.
          local at = version >= 0x070204 and redis.pcall('HPEXPIRETIME', key, 'FIELDS', 1, name)[1]
          if at and at > 0 then
            record('HPEXPIREAT', key, string.format('%.0f', at), 'FIELDS', 1, name)
          end
          record('HSET', key, name, old)
        end
      end
    end
  end

  -- Journals a write whose inverse costs no more than the write. Returns false for any other; true; or a function that
  -- completes the journal from the reply, if the command succeeds.
  local function prepare(name, args)
    local key = args[2]
    if name == 'DECRBY' or name == 'INCRBY' or name == 'INCR' or name == 'DECR' or name == 'INCRBYFLOAT' then
      keep_string(key)
    elseif name == 'HSET' or name == 'HMSET' or name == 'HSETNX' or name == 'HINCRBY' or name == 'HINCRBYFLOAT' then
      keep_members('H', key, args, 3, 2)
    elseif name == 'SADD' then
      keep_members('S', key, args, 3, 1)
    elseif name == 'ZADD' or name == 'ZINCRBY' then
      local score = 3
      while string.find(' NX XX GT LT CH INCR ', ' ' .. string.upper(args[score] or '?') .. ' ', 1, true) do
        score = score + 1
      end
      keep_members('Z', key, args, score + 1, 2)
    elseif name == 'HDEL' or name == 'SREM' or name == 'ZREM' then
      keep_expiry(key)
      keep_members(string.sub(name, 1, 1), key, args, 3, 1)
    elseif name == 'SMOVE' then
      if call('SISMEMBER', key, args[4]) == 1 then
        keep_expiry(key)
        keep_members('S', key, args, 4, 1)
        keep_members('S', args[3], args, 4, 1)
      end
    elseif name == 'ZREMRANGEBYSCORE' or name == 'ZREMRANGEBYRANK' or name == 'ZREMRANGEBYLEX' then
      keep_expiry(key)
      local read = name == 'ZREMRANGEBYRANK' and 'ZRANGE' or 'ZRANGE' .. string.sub(name, 10)
      keep_members('Z', key, call(read, key, args[3], args[4]), 1, 1)
    elseif name == 'LPUSH' or name == 'RPUSH' or name == 'LPUSHX' or name == 'RPUSHX' then
      return function(length)
        local count, left = length > 0 and #args - 2 or 0, string.sub(name, 1, 1) == 'L'
        record('LTRIM', key, left and count or 0, left and -1 or -1 - count)
      end
    elseif name == 'LPOP' or name == 'RPOP' or name == 'SPOP' or name == 'ZPOPMIN' or name == 'ZPOPMAX' then
      keep_expiry(key)
      return function(popped)
        local kind = string.sub(name, 1, 1)
        popped = type(popped) == 'table' and popped or {popped or nil}
        for i = 1, #popped, kind == 'Z' and 2 or 1 do
          if kind == 'Z' then
            record('ZADD', key, popped[i + 1], popped[i])
          else
            record(kind == 'S' and 'SADD' or kind .. 'PUSH', key, popped[i])
          end
        end
      end
    elseif name == 'LMOVE' or name == 'RPOPLPUSH' then
      keep_expiry(key)
      return function(moved)
        if moved then
          record(string.upper(args[4] or 'RIGHT') == 'LEFT' and 'LPUSH' or 'RPUSH', key, moved)
          record(string.upper(args[5] or 'LEFT') == 'LEFT' and 'LPOP' or 'RPOP', args[3])
        end
      end
    elseif name == 'LSET' then
      local old = call('LINDEX', key, args[3])
      if old then
        record('LSET', key, args[3], old)
      end
    elseif name == 'LTRIM' and tonumber(args[3]) and tonumber(args[4]) then
      keep_expiry(key)
      local length, first, last = call('LLEN', key), tonumber(args[3]), tonumber(args[4])
      first = math.min(length, first < 0 and math.max(0, length + first) or first)
      last = math.min(length - 1, last < 0 and length + last or last)
      local head = first > 0 and call('LRANGE', key, 0, first - 1) or {}
      local tail = call('LRANGE', key, math.max(first, last + 1), -1)
      return function()
        for i = 1, #head do
          record('LPUSH', key, head[i])
        end
        for i = #tail, 1, -1 do
          record('RPUSH', key, tail[i])
        end
      end
    elseif name == 'SETBIT' and (tonumber(args[3]) or math.huge) < call('STRLEN', key) * 8 then
      record('SETBIT', key, args[3], call('GETBIT', key, args[3]))
    elseif name == 'XADD' then
      local length, option = call('XLEN', key), string.upper(args[3] or '')
      local room = string.find(option, '^[*%d]') and math.huge
        or option == 'MAXLEN' and tonumber(args[tonumber(args[4]) and 4 or 5])
      if length == 0 or length >= (room or 0) then -- Trimmed entries cannot be added again.
        return false
      end
      local fields, info = call('XINFO', 'STREAM', key), {}
      for i = 1, #fields, 2 do
        info[fields[i]] = fields[i + 1]
      end
      return function(id)
        local deleted = info['max-deleted-entry-id']
        if deleted then
          -- The last id cannot go below the greatest deleted one, so that goes back first. XSETID ignores 0-0.
          record('XSETID', key, info['last-generated-id'], 'ENTRIESADDED', info['entries-added'])
          record('XSETID', key, id, 'ENTRIESADDED', info['entries-added'], 'MAXDELETEDID',
            deleted == '0-0' and '0-1' or deleted)
        else
          record('XSETID', key, info['last-generated-id'])
        end
        record('XDEL', key, id)
      end
    elseif name == 'PERSIST' then
      keep_expiry(key)
    elseif name == 'EXPIRE' or name == 'PEXPIRE' or name == 'EXPIREAT' or name == 'PEXPIREAT' then
      local time = (tonumber(args[3]) or 0) * (string.sub(name, 1, 1) == 'P' and 1 or 1000)
      keep_expiry(key)
      return time - (string.sub(name, -2) == 'AT' and now() or 0) >= 1000 -- A nearer time may delete the key.
    else
      return false
    end
    return true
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
      error(name .. (info and ' cannot be undone here, so it needs rollback = false' or ' is not a command'), 0)
    end
    return keys
  end

  -- Journals any command, or raises an error for one that may not run. Returns as prepare() does.
  local function journal(name, args, resp)
    local after = not __read_only and resp == 2 and args[2] and prepare(name, args)
    if after then
      return after
    end
    local keys = (name == 'DEL' or name == 'UNLINK') and {unpack(args, 2)}
      or (string.find(WRITES_FIRST_KEY, ' ' .. name .. ' ', 1, true) and {args[2]}) or keys_written(name, args)
    for _, key in ipairs(keys) do
      if __read_only then
        error(name .. ' writes, but the call is readOnly', 0)
      end
      snapshot(key)
    end
  end

  -- Returns the first error, if the server refuses an inverse.
  local function roll_back()
    local failure
    for _, commands in ipairs({inverses, expiries}) do
      for i = #commands, 1, -1 do
        local reply = redis.pcall(unpack(commands[i]))
        failure = failure or (type(reply) == 'table' and reply.err)
      end
    end
    return failure
  end

  return journal, roll_back
end
