-- Takes an EXCLUSIVE lock. Safe to repeat.
-- KEYS: lock, counter
-- ARGV: owner, lease in ms
-- Reply: {replicas, 1, token number, 0}, or {0, 0, ms until it expires, 0}
local ttl = redis.call('PTTL', KEYS[1])
if ttl ~= -2 and redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then
  return {0, 0, ttl, 0}
end
local needed, number = replicas(), next_number(KEYS[2])
redis.call('HSET', KEYS[1], ARGV[1], '1')
redis.call('PEXPIRE', KEYS[1], ttl > tonumber(ARGV[2]) and text(ttl) or ARGV[2]) -- A late copy never shortens it.
return {needed, 1, number, 0}
