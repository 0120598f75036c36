-- Opens the scripts on an order. Their KEYS are its record and its bucket's index, and ARGV[1] is its id. Unless they
-- say otherwise, they are safe to repeat and reply with the record's fields and values in turn.
-- An order is in the index, and its record has no TTL, for as long as something is left to do. Its score is the time
-- at which a sweeper is to look at it.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function after(millis)
  return string.format('%.0f', now + millis)
end

-- For so long, the client that has changed an order or claimed it is left alone with it.
local soon = after(1000)

-- The lines must now follow the record.
local function change(KEYS, ARGV, ...)
  redis.call('HSET', KEYS[1], ...)
  redis.call('HINCRBY', KEYS[1], 'version', 1)
  redis.call('PERSIST', KEYS[1])
  redis.call('ZADD', KEYS[2], soon, ARGV[1])
end

-- The order's status and attempt. Every script begins here, so none sees a hold that has run out.
local function present(KEYS, ARGV)
  local status, attempt, expires = unpack(redis.call('HMGET', KEYS[1], 'status', 'attempt', 'expires'))
  if (status == 'PENDING' or status == 'RESERVED') and now >= tonumber(expires) then
    status = 'EXPIRED'
    change(KEYS, ARGV, 'status', status)
  end
  return status, attempt
end


-- Whether somebody else has refunds that wait for a commit.
local function is_announced(KEYS, caller)
  local announcer, announced = unpack(redis.call('HMGET', KEYS[1], 'announcer', 'announced'))
  return announcer and announcer ~= caller and tonumber(announced) > now
end
