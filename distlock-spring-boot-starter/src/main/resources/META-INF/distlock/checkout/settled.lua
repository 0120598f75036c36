-- Notes that the lines have followed a version of the record. Unless it has changed again, its TTL begins.
-- ARGV: id, attempt, version, the record's life in ms, which is 0 to forget it
-- Reply: {1} if this call has settled it, or else {0}
local attempt, version, settled = unpack(redis.call('HMGET', KEYS[1], 'attempt', 'version', 'settled'))
if attempt ~= ARGV[2] or version ~= ARGV[3] or settled == version then
  return {0}
end
redis.call('ZREM', KEYS[2], ARGV[1]) -- First, since a full server refuses a script whose first write could grow memory.
redis.call('HSET', KEYS[1], 'settled', version)
redis.call('PEXPIRE', KEYS[1], ARGV[4])
redis.call('PEXPIRE', KEYS[3], ARGV[4])
return {1}
