-- Takes one of several permits. Safe to repeat.
-- KEYS: lock
-- ARGV: owner, lease in ms, permits
-- Reply: {1, 0, permit}, or {0, ms until one expires, 0}
local lock, owner, lease, limit = KEYS[1], ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local ttl = redis.call('PTTL', lock)
if ttl ~= -2 and redis.call('HGET', lock, 'mode') ~= 'permits' then
  return {0, ttl, 0}
end
local now = millis()
local permits, first = live_shares(lock, now)
local permit = permits[owner]
if not permit then
  local taken, count = {}, 0
  for _, index in pairs(permits) do
    taken[index], count = true, count + 1
  end
  if count >= limit then
    return {0, first - now, 0}
  end
  permit = 0
  while taken[permit] do
    permit = permit + 1
  end
end
redis.call('HSET', lock, 'mode', 'permits', owner, text(now + lease) .. ':' .. permit)
outlast(lock, lease)
return {1, 0, permit}
