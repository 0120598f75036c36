-- Takes an EXCLUSIVE lock. Safe to repeat.
-- KEYS: lock, counter
-- ARGV: owner, lease in ms
-- Reply: {1, token number}, or {0, ms until it expires, 0, a holder}
local lock, owner, lease = KEYS[1], ARGV[1], ARGV[2]
local ttl = time_left(lock)
if ttl ~= -2 then
  local holder = any_holder(lock)
  if holder ~= owner then
    return {0, ttl, 0, holder}
  end
  lease = text(math.max(ttl, lease)) -- A late copy never shortens it.
end
local number = next_number(KEYS[2])
redis.call('HSET', lock, owner, '1')
redis.call('PEXPIRE', lock, lease)
return {1, number}
