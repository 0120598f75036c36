-- Takes an EXCLUSIVE lock. Safe to repeat.
-- KEYS: lock, counter
-- ARGV: owner, lease in ms
-- Reply: {1, token number, 0}, or {0, ms until it expires, 0, its owner}
local ttl = redis.call('PTTL', KEYS[1])
local holder = ttl ~= -2 and redis.call('HKEYS', KEYS[1])[1]
if holder and holder ~= ARGV[1] then
  return {0, ttl, 0, holder}
end
local number = next_number(KEYS[2])
redis.call('HSET', KEYS[1], ARGV[1], '1')
redis.call('PEXPIRE', KEYS[1], ttl > tonumber(ARGV[2]) and text(ttl) or ARGV[2]) -- A late copy never shortens it.
return {1, number, 0}
