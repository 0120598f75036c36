-- ARGV: id, the life in ms of a record that has no cart
local status = present(KEYS, ARGV)
if not status then
  redis.call('HSET', KEYS[1], 'status', 'RELEASED')
  redis.call('PEXPIRE', KEYS[1], ARGV[2])
elseif status == 'PENDING' or status == 'RESERVED' or status == 'VOID' then
  change(KEYS, ARGV, 'status', 'RELEASED')
end
return redis.call('HGETALL', KEYS[1])
