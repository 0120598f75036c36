-- Has a cart's hold last at least so long. It never shortens one, since the cart's record ends it.
-- ARGV: the line's key, the owner, the time in ms from now
-- Reply: {1} if the hold is there, or else {0}
local cart = holds_of(KEYS, ARGV[1]).c
if not exists(KEYS) or cart.owner ~= ARGV[2] or cart.state ~= 'held' then
  return {0}
end
local field = 'c' .. ARGV[1]
allow_writes(KEYS)
redis.call('ZADD', KEYS[2], text(math.max(now + ARGV[3], tonumber(redis.call('ZSCORE', KEYS[2], field) or 0))), field)
return {1}
