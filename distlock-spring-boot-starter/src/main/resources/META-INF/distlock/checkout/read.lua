-- ARGV: id, then the ids of the refunds that the caller wants to know of
local status = present(KEYS, ARGV)
if not status then
  -- A record that was evicted must not be due for ever.
  redis.call('ZREM', KEYS[2], ARGV[1])
elseif status == 'PENDING' or status == 'RESERVED' then
  redis.call('HDEL', KEYS[1], 'untold')
end
return with_refunds(KEYS, ARGV, 2, #ARGV)
