-- Takes a claim off a confirmation. With the last one, the order is reserved again.
-- ARGV: id, the claim
local claims, expires = unpack(redis.call('HMGET', KEYS[1], 'claims', 'expires'))
local from, to = string.find(claims or '', ARGV[2], 1, true)
if claims == ARGV[2] then
  redis.call('HDEL', KEYS[1], 'claims')
  change(KEYS, ARGV, 'status', 'RESERVED')
  local version = redis.call('HGET', KEYS[1], 'version')
  redis.call('HSET', KEYS[1], 'settled', version)
  redis.call('ZADD', KEYS[2], expires, ARGV[1])
elseif from then
  allow_writes(KEYS)
  redis.call('HSET', KEYS[1], 'claims', string.sub(claims, 1, from - 1) .. string.sub(claims, to + 1))
end
present(KEYS, ARGV)
return redis.call('HGETALL', KEYS[1])
