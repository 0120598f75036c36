-- Takes back a reservation of which no caller has been told.
-- ARGV: id, attempt
local status, attempt = present(KEYS, ARGV)
if status == 'RESERVED' and attempt == ARGV[2] and redis.call('HEXISTS', KEYS[1], 'untold') == 1 then
  change(KEYS, ARGV, 'status', 'VOID')
end
return redis.call('HGETALL', KEYS[1])
