-- Opens the scripts on a mirror, all of which are safe to repeat. Their KEYS are its hash, and the sorted set of its
-- holds' ends. docs/reference/storage.md lists the fields.
local GUARDS = 32
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function text(number)
  return string.format('%.0f', number)
end

local function get(KEYS, field)
  return tonumber(redis.call('HGET', KEYS[1], field) or 0)
end

local function add(KEYS, field, number)
  if number ~= 0 and redis.call('HINCRBY', KEYS[1], field, text(number)) == 0 then
    redis.call('HDEL', KEYS[1], field)
  end
end

-- A full server refuses a script only if its first write could grow memory. What is held must be able to end.
local function allow_writes(KEYS)
  redis.call('HDEL', KEYS[1], '')
end

-- Either key may have been evicted without the other.
local function exists(KEYS)
  return redis.call('EXISTS', KEYS[1], KEYS[2]) == 2
end

-- The filter has 40 bits of each entry's key. So a key that it lacks is surely not in the ledger.
local function knows(KEYS, key)
  local bucket = redis.call('HGET', KEYS[1], 'f' .. string.sub(key, 1, 4))
  return bucket and string.find(bucket, string.sub(key, 5, 10), 1, true) ~= nil
end

local function remember(KEYS, key)
  local field, print = 'f' .. string.sub(key, 1, 4), string.sub(key, 5, 10)
  local bucket = redis.call('HGET', KEYS[1], field) or ''
  if not string.find(bucket, print, 1, true) then
    redis.call('HSET', KEYS[1], field, bucket .. print)
  end
end

-- The ledger may have this entry, and no client will say so. The next caller must have the mirror catch up.
local function doubt(KEYS, key)
  remember(KEYS, key)
  add(KEYS, 'doubts', 1)
end

local function changes(plan)
  return string.gmatch(plan, '(%d+):(%-?%d+)')
end

local function hold_in(value)
  local owner, state, units, buyer, plan = string.match(value or '', '^(%S+) (%S+) (%d+) (%S*) (%S*)$')
  return {owner = owner, state = state, units = tonumber(units or 0), buyer = buyer or '', plan = plan or ''}
end

local NO_HOLD = hold_in()

-- An entry's two holds: c for a cart's line, and s for the entry while it is being written. A hold's field is that
-- letter and then the entry's key.
local function holds_of(KEYS, key)
  local values = redis.call('HMGET', KEYS[1], 'c' .. key, 's' .. key)
  return {key = key, c = values[1] and hold_in(values[1]) or NO_HOLD, s = values[2] and hold_in(values[2]) or NO_HOLD}
end

local function count(sums, field, number)
  sums[field] = (sums[field] or 0) + number
end

-- Adds what the holds count for to the sums, by field. While a cart is being confirmed, its line has both. They count once.
local function weigh(holds, sign, sums)
  local larger = holds.c.units > holds.s.units and holds.c or holds.s
  count(sums, 'free', -sign * larger.units)
  count(sums, 'held', sign * holds.c.units)
  if larger.buyer ~= '' then
    count(sums, 'b' .. larger.buyer, sign * larger.units)
  end
  for guard, change in changes(holds.s.plan) do
    count(sums, 't' .. guard, sign * math.max(0, -tonumber(change)))
    count(sums, 'n' .. guard, holds.s.state == 'open' and sign or 0)
  end
end

local function add_all(KEYS, sums)
  for field, number in pairs(sums) do
    add(KEYS, field, number)
  end
end

-- Sets one of the holds, or with no hold removes it.
local function put(KEYS, holds, letter, hold, ends)
  local field, sums = letter .. holds.key, {}
  weigh(holds, -1, sums)
  holds[letter] = hold or NO_HOLD
  weigh(holds, 1, sums)
  if hold then
    redis.call('HSET', KEYS[1], field, table.concat({hold.owner, hold.state, text(hold.units), hold.buyer, hold.plan}, ' '))
    redis.call('ZADD', KEYS[2], text(ends), field)
  else
    redis.call('HDEL', KEYS[1], field)
    redis.call('ZREM', KEYS[2], field)
  end
  add_all(KEYS, sums)
end

-- Ends the holds whose time is over. Gives STALE or AGAIN if the mirror cannot answer yet.
-- `seen` is how many changes the caller knows it to have had, or -1 if the caller has just had it catch up.
local function refusal_to_answer(KEYS, seen)
  local due = redis.call('ZRANGEBYSCORE', KEYS[2], '-inf', text(now), 'LIMIT', 0, 100)
  if not exists(KEYS) then
    return 'STALE'
  end
  for _, field in ipairs(due) do
    allow_writes(KEYS)
    if string.sub(field, 1, 1) == 's' then
      doubt(KEYS, string.sub(field, 2))
    end
    put(KEYS, holds_of(KEYS, string.sub(field, 2)), string.sub(field, 1, 1))
  end
  local doubts, cleared, applied = unpack(redis.call('HMGET', KEYS[1], 'doubts', 'cleared', 'applied'))
  if not cleared or seen ~= '-1' and (doubts ~= cleared or tonumber(applied or 0) < tonumber(seen)) then
    return 'STALE'
  end
  return #due == 100 and 'AGAIN'
end
