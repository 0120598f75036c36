-- ARGV: id, attempt, the hold in ms from now
local status, attempt = present(KEYS, ARGV)
if status == 'RESERVED' and attempt == ARGV[2] then
  local expires, latest = unpack(redis.call('HMGET', KEYS[1], 'expires', 'latest'))
  allow_writes(KEYS)
  redis.call('HSET', KEYS[1], 'expires', after(ARGV[3]), 'latest', tonumber(latest or 0) > tonumber(expires) and latest or expires)
  redis.call('ZADD', KEYS[2], after(ARGV[3]), ARGV[1])
end
return redis.call('HGETALL', KEYS[1])
