-- Writes an order's record, unless its id has one.
-- ARGV: id, the hold in ms, then the cart's fields and values
if not present(KEYS, ARGV) then
  redis.call('HSET', KEYS[1], 'status', 'PENDING', 'expires', after(ARGV[2]), unpack(ARGV, 3))
  redis.call('ZADD', KEYS[2], after(ARGV[2]), ARGV[1])
end
return redis.call('HGETALL', KEYS[1])
