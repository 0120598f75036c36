-- Takes an expired order off the queue, or has it delivered again later.
-- ARGV: id, the record's life in ms, and when it is due again: after so many ms, `later`, or '' for never
-- Reply: {}
if not redis.call('ZSCORE', KEYS[4], ARGV[1]) then
  return {}
end
allow_writes(KEYS)
local status, expires = unpack(redis.call('HMGET', KEYS[1], 'status', 'expires'))
if status == 'EXPIRED' and ARGV[3] ~= '' then
  enqueue(KEYS, ARGV[1], tonumber(ARGV[3]) or math.min(math.max(now - expires, 1000), 60000), ARGV[2])
else
  redis.call('ZREM', KEYS[4], ARGV[1])
  if status == 'EXPIRED' then
    redis.call('PEXPIRE', KEYS[1], ARGV[2])
  end
end
return {}
