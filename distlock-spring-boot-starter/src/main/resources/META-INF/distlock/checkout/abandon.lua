-- Takes a failed call off the record's list. If that was the last, no caller was told, and the reservation is taken back.
-- ARGV: id, the call's attempt
local status = present(KEYS, ARGV)
local callers = redis.call('HGET', KEYS[1], 'untold') or ''
local from, to = string.find(callers, '<' .. ARGV[2] .. '>', 1, true)
if from and (status == 'PENDING' or status == 'RESERVED') then
  local others = string.sub(callers, 1, from - 1) .. string.sub(callers, to + 1)
  if others == '' then
    change(KEYS, ARGV, 'status', 'VOID')
  else
    allow_writes(KEYS)
    redis.call('HSET', KEYS[1], 'untold', others)
  end
end
return redis.call('HGETALL', KEYS[1])
