-- Writes an order's record, unless its id has one. It is `untold` until another call than its opener has seen it.
-- ARGV: id, the hold in ms, for how many ms it may stay pending, then 'attempt', the attempt, and the cart's other fields and values
local status, attempt = present(KEYS, ARGV)
if not status then
  redis.call('HSET', KEYS[1], 'status', 'PENDING', 'expires', after(ARGV[2]), 'lapses', after(ARGV[3]), 'untold', 1, unpack(ARGV, 4))
  redis.call('ZADD', KEYS[2], after(math.min(ARGV[2], ARGV[3])), ARGV[1])
elseif attempt ~= ARGV[5] then
  redis.call('HDEL', KEYS[1], 'untold')
end
return redis.call('HGETALL', KEYS[1])
