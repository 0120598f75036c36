-- Writes an order's record, unless its id has one. `untold` lists the attempts of the calls that have come for it. Any
-- other kind of call removes that field, and so keeps the reservation for good.
-- ARGV: id, the hold in ms, for how many ms it may stay pending, then 'attempt', the attempt, and the cart's other fields and values
local caller = '<' .. ARGV[5] .. '>'
if not present(KEYS, ARGV) then
  redis.call('HSET', KEYS[1], 'status', 'PENDING', 'expires', after(ARGV[2]), 'lapses', after(ARGV[3]), 'untold', caller, unpack(ARGV, 4))
  redis.call('ZADD', KEYS[2], after(math.min(ARGV[2], ARGV[3])), ARGV[1])
else
  local callers = redis.call('HGET', KEYS[1], 'untold')
  if callers and not string.find(callers, caller, 1, true) then
    redis.call('HDEL', KEYS[1], 'untold')
    if #callers < 200 then
      redis.call('HSET', KEYS[1], 'untold', callers .. caller)
    end
  end
end
return redis.call('HGETALL', KEYS[1])
