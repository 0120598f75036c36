-- Notes that the lines have followed a version of the record. Unless it has changed again, its TTL begins.
-- ARGV: id, attempt, version, the record's life in ms, which is 0 to forget it, and the least life that a listener's instance gives it
-- Reply: {1} if this call has settled it, or else {0}
local status, attempt, version, settled = unpack(redis.call('HMGET', KEYS[1], 'status', 'attempt', 'version', 'settled'))
if attempt ~= ARGV[2] or version ~= ARGV[3] or settled == version then
  return {0}
end
redis.call('ZREM', KEYS[2], ARGV[1]) -- First, since a full server refuses a script whose first write could grow memory.
redis.call('HSET', KEYS[1], 'settled', version)
redis.call('PEXPIRE', KEYS[1], ARGV[4])
redis.call('PEXPIRE', KEYS[3], ARGV[4])
if status == 'EXPIRED' then
  -- Where nobody listens, the orders that are forgotten must not pile up.
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', KEYS[4], '-inf', after(-math.max(ARGV[4], ARGV[5])), 'LIMIT', 0, 10)) do
    redis.call('ZREM', KEYS[4], id)
  end
  enqueue(KEYS, ARGV[1], 0, ARGV[4])
end
return {1}
