-- The undo journal. Inverses run last to first. Expiry times are put back after them, since an inverse may re-create
-- its key. What has no inverse can be held back until the script succeeds.
-- A script gets only the paragraphs of these files that it needs, by the rules in WrapperText.
local inverses, expiries, held

-- Holds a step back, under a stream's name or under `true` for messages.
local function hold(key, step)
  held = held or {}
  held[key] = held[key] or {}
  table.insert(held[key], step)
  return held[key]
end

-- A script keeps nothing between calls, so each call pays for making these functions. They are made at the first write.
local function open_journal()
  local call, version = redis.call, redis.REDIS_VERSION_NUM or 0
  local saved, timed = {}, {} -- keys whose whole value, and whose expiry, is in the journal already
  inverses, expiries = inverses or {}, {}

  -- For an inverse whose first argument is its key.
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

  local function held_for(key)
    return held and held[tostring(key)]
  end

  -- Journals a key's whole value. What was held back for it can then run.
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
      inverses[#inverses + 1] = {'RESTORE', key, 0, call('DUMP', key), 'REPLACE'}
      saved[key] = true
    end
    for _, step in ipairs(held_for(key) or {}) do
      step()
      held[tostring(key)] = nil
    end
  end

  -- Journals a command that is about to run, or raises an error for one that may not. It can change the arguments, and
  -- then sets `changed`. It can return a function, which gets the reply of a success and may return another in its place.
  -- With `copies` it keeps whole values. The inverses in undo/ need replies in RESP2, and replicas that have the same data.
  return function(name, args, copies)
    local key = args[2]
    if key and not copies then

      -- (undo)

    end

    if __unlisted then
      local sub = string.upper(tostring(key))
      local function among(word, words)
        return string.find(' ' .. words .. ' ', ' ' .. word .. ' ', 1, true)
      end
      -- These only report, though no flag says so.
      if among(name, 'COMMAND LASTSAVE MEMORY WAIT WAITAOF') or among(name, 'CLUSTER SLOWLOG COMMANDLOG')
        and among(sub, 'HELP GET LEN KEYSLOT COUNTKEYSINSLOT GETKEYSINSLOT INFO MYID MYSHARDID NODES SLOTS SHARDS LINKS '
          .. 'REPLICAS SLAVES SLOT-STATS COUNT-FAILURE-REPORTS GETSLOTMIGRATIONS') then
        return
      end
      local info, flags = call('COMMAND', 'INFO', name)[1] or error(name .. ' is not a command', 0), {}
      for _, part in ipairs(info[10] or {}) do
        info = string.upper(part[1]) == name .. '|' .. sub and part or info
      end
      if info[10] and info[10][1] then
        error(name .. ' has no subcommand ' .. sub, 0)
      end
      for _, flag in ipairs(info[3]) do
        flags[flag.ok] = true
      end
      if flags.noscript or string.find(info[1], '|help$') then -- The server refuses the first kind itself.
        return
      end
      local reads = flags.readonly
      local keyless = info[4] == 0 and not flags.movablekeys
      local leaves_database = name == 'MOVE' or name == 'MIGRATE' or (name == 'COPY' and #args > 4)
      local keys = reads and args or (keyless or leaves_database) and {} or redis.pcall('COMMAND', 'GETKEYS', unpack(args))
      if __read_only and not reads and (flags.write or keys[1]) then
        error(name .. ' writes, but the call is readOnly', 0)
      elseif not keys[1] then
        error(name .. (keys.err and ': ' .. keys.err or ' cannot be undone here, so it needs rollback = false'), 0)
      end
      for _, each in ipairs(keys) do
        if not reads or held_for(each) then
          snapshot(each)
        end
      end
      return
    end

    error(name .. ' needs a key', 0)
  end
end

