-- Opens the scripts on an order. Their KEYS are its record, its bucket's index and its refunds, and ARGV[1] is its id.
-- Unless they say otherwise, they are safe to repeat and reply with the record's fields and values in turn.
-- An order is in the index, and its record has no TTL, for as long as something is left to do. Its score is the time
-- at which a sweeper is to look at it.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function after(millis)
  return string.format('%.0f', now + millis)
end

-- For so long, the client that has changed an order or claimed it is left alone with it.
local soon = after(1000)

-- A full server refuses a script only if its first write could grow memory. An order that exists must be able to end.
local function allow_writes(KEYS)
  redis.call('HDEL', KEYS[1], '')
end

-- The lines must now follow the record.
local function change(KEYS, ARGV, ...)
  allow_writes(KEYS)
  redis.call('HSET', KEYS[1], ...)
  redis.call('HINCRBY', KEYS[1], 'version', 1)
  redis.call('PERSIST', KEYS[1])
  redis.call('ZADD', KEYS[2], soon, ARGV[1])
end

-- The order's status and attempt. Every script begins here, so none sees a hold that has run out.
local function present(KEYS, ARGV)
  local status, attempt, expires, lapses = unpack(redis.call('HMGET', KEYS[1], 'status', 'attempt', 'expires', 'lapses'))
  local ended = (status == 'PENDING' or status == 'RESERVED') and now >= tonumber(expires) and 'EXPIRED'
    or status == 'PENDING' and lapses and now >= tonumber(lapses) and 'VOID'
  if ended then
    change(KEYS, ARGV, 'status', ended)
  end
  return ended or status, attempt
end

-- The record's fields, and those of its refunds whose ids are ARGV[from] to ARGV[to].
local function with_refunds(KEYS, ARGV, from, to)
  local fields = redis.call('HGETALL', KEYS[1])
  for i = from, to do
    local refund = redis.call('HGET', KEYS[3], ARGV[i])
    if refund then
      table.insert(fields, 'refund:' .. ARGV[i])
      table.insert(fields, refund)
    end
  end
  return fields
end

-- Whether somebody else has refunds that wait for a commit.
local function is_announced(KEYS, caller)
  local announcer, announced = unpack(redis.call('HMGET', KEYS[1], 'announcer', 'announced'))
  return announcer and announcer ~= caller and tonumber(announced) > now
end
