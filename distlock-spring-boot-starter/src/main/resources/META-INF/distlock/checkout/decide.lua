-- Compares and sets the status.
-- ARGV: id, attempt, the status that it must have, its next one, then any other fields and their values
local status, attempt = present(KEYS, ARGV)
if status == ARGV[3] and attempt == ARGV[2] then
  if ARGV[4] == 'RESERVED' then
    allow_writes(KEYS)
    redis.call('HSET', KEYS[1], 'status', unpack(ARGV, 4))
    redis.call('ZADD', KEYS[2], redis.call('HGET', KEYS[1], 'expires'), ARGV[1])
  else
    change(KEYS, ARGV, 'status', unpack(ARGV, 4))
  end
elseif attempt ~= ARGV[2] then
  redis.call('HDEL', KEYS[1], 'untold')
end
return redis.call('HGETALL', KEYS[1])
