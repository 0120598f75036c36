-- A confirmation has `claims` while it rests only on transactions. Each repeat adds its own, or keeps the order for good.
-- ARGV: id, the claim or ''
local claims = redis.call('HGET', KEYS[1], 'claims')
if claims and (ARGV[2] == '' or #claims > 200) then
  redis.call('HDEL', KEYS[1], 'claims')
elseif claims and not string.find(claims, ARGV[2], 1, true) then
  allow_writes(KEYS)
  redis.call('HSET', KEYS[1], 'claims', claims .. ARGV[2])
end
return redis.call('HGETALL', KEYS[1])
