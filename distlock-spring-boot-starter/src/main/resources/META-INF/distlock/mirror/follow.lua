-- Applies entries that have been read from the ledger. It first makes an empty mirror if there is none. That has a TTL
-- until it has caught up, so a client that dies leaves nothing.
-- ARGV: the follower's id, the id of the copy that it began with or '', that copy's doubts then, each guard's number in the
--       ledger, the holds that had ended by then as `key owner` pairs, and then runs. A run is a guard, the number that it must
--       be at, its next number, its units if they are known, and its entries as `key:buyer:counted` with spaces between
-- Reply: {the copy's id, its doubts, 1 if another follower is rebuilding it, 1 if it has caught up, each guard's number}
local LEASE, NEW_LIFE = 2000, 3600000
if not exists(KEYS) then
  redis.call('UNLINK', KEYS[1], KEYS[2])
  redis.call('HSET', KEYS[1], 'copy', ARGV[1], 'doubts', 1)
  redis.call('ZADD', KEYS[2], '9000000000000000', '')
  redis.call('PEXPIRE', KEYS[1], NEW_LIFE)
  redis.call('PEXPIRE', KEYS[2], NEW_LIFE)
end
local copy, builder = unpack(redis.call('HMGET', KEYS[1], 'copy', 'builder'))
local busy, reached = builder and builder ~= ARGV[1] and get(KEYS, 'until') > now, false

local sums, has_holds = {}, redis.call('ZCARD', KEYS[2]) > 1

local function apply(guard, after, upto, units, entries)
  for key, buyer, counted in string.gmatch(entries, '(%x*):(%x*):(%S+)') do
    count(sums, 'b' .. buyer, tonumber(counted))
    if key ~= '' then
      remember(KEYS, key)
      local holds = has_holds and holds_of(KEYS, key)
      if holds and (holds.c.owner or holds.s.owner) then
        weigh(holds, -1, sums)
        redis.call('HDEL', KEYS[1], 'c' .. key, 's' .. key)
        redis.call('ZREM', KEYS[2], 'c' .. key, 's' .. key)
      end
    end
  end
  count(sums, 'q' .. guard, upto - after)
  count(sums, 'applied', upto - after)
  if units ~= '' then
    local more = tonumber(units) - get(KEYS, 'u' .. guard)
    count(sums, 'u' .. guard, more)
    count(sums, 'free', more)
  end
end

local function numbers()
  local fields = {}
  for guard = 0, GUARDS - 1 do
    fields[guard + 1] = 'q' .. guard
  end
  local found = redis.call('HMGET', KEYS[1], unpack(fields))
  for i = 1, GUARDS do
    found[i] = tonumber(found[i] or 0)
  end
  return found
end

if copy == ARGV[2] and not busy then
  allow_writes(KEYS)
  for i = 6, #ARGV, 5 do
    -- Another follower has been here. A later run may take units whose entry, and so whose hold, is in this one.
    if get(KEYS, 'q' .. ARGV[i]) ~= tonumber(ARGV[i + 1]) then
      break
    end
    apply(unpack(ARGV, i, i + 4))
  end
  add_all(KEYS, sums)
  local at, guard = numbers(), 0
  reached = true
  for number in string.gmatch(ARGV[4], '%d+') do
    guard = guard + 1
    reached = reached and at[guard] >= tonumber(number)
  end
  if reached then
    -- A hold that is still there was for a commit that the database turned into a rollback.
    for key, owner in string.gmatch(ARGV[5], '(%S+) (%S+)') do
      local holds = holds_of(KEYS, key)
      if holds.s.owner == owner then
        put(KEYS, holds, 's')
      end
    end
    local cleared = math.min(math.max(get(KEYS, 'cleared'), tonumber(ARGV[3])), get(KEYS, 'doubts'))
    redis.call('HSET', KEYS[1], 'cleared', text(cleared))
    redis.call('HDEL', KEYS[1], 'builder', 'until')
  end
  if reached and guard > 0 then
    redis.call('PERSIST', KEYS[1])
    redis.call('PERSIST', KEYS[2])
  elseif not reached and #ARGV > 5 then
    redis.call('HSET', KEYS[1], 'builder', ARGV[1], 'until', text(now + LEASE))
  end
end
return {copy, get(KEYS, 'doubts'), busy and 1 or 0, reached and 1 or 0, unpack(numbers())}
