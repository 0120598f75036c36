-- Opens the lock scripts. A lock is a hash with a TTL, as Redisson's RLock has it. A sole holder is one field,
-- owner -> 1. Shared holders are owner -> '<expiry in ms>:<permit>', beside mode -> 'read' or 'permits'.
local function text(number)
  return string.format('%.0f', number)
end

local function micros()
  local time = redis.call('TIME')
  return time[1] * 1000000 + time[2]
end

local function millis()
  return math.floor(micros() / 1000)
end

-- The clock keeps the numbers rising when the counter is lost, and the counter does when the clock steps back.
local function next_number(counter)
  local number = math.max(micros(), (tonumber(redis.call('GET', counter)) or 0) + 1)
  redis.call('SET', counter, text(number))
  return number
end

local function parse_share(value)
  local expiry, permit = string.match(value, '^(%d+):(%d+)$')
  return tonumber(expiry), tonumber(permit)
end

-- Never shortens.
local function outlast(lock, lease)
  redis.call('PEXPIRE', lock, text(math.max(lease, redis.call('PTTL', lock))))
end

-- Drops the shared holders whose time is up. Returns owner -> permit for the others, and their first and last expiry.
local function live_shares(lock, now)
  local fields, permits, first, last = redis.call('HGETALL', lock), {}, math.huge, 0
  for i = 1, #fields, 2 do
    local expiry, permit = parse_share(fields[i + 1])
    if expiry and expiry <= now then
      redis.call('HDEL', lock, fields[i])
    elseif expiry then
      permits[fields[i]], first, last = permit, math.min(first, expiry), math.max(last, expiry)
    end
  end
  return permits, first, last
end

-- Returns how many listeners heard it. A user who may not publish still releases, and the waiters poll.
local function announce(channel, cluster)
  local heard = tonumber(redis.pcall('PUBLISH', channel, '0')) or 0
  if cluster == 'true' then
    heard = heard + (tonumber(redis.pcall('SPUBLISH', channel, '0')) or 0)
  end
  return heard
end

