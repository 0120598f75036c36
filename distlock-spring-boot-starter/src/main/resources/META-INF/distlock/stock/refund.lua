-- Cancels an order, and gives back what it took. Safe to repeat.
-- KEYS: the refund's announcement, segment, order, and the segment's buyers if there is a limit
-- ARGV: call id, the record's life in ms, buyer, quantity, the name of a RefundStep
-- Reply: {REFUNDED, REFUNDED_BEFORE, NEVER_DEDUCTED, FORGOTTEN, ANNOUNCED, OTHER_QUANTITY or GONE}
if redis.call('EXISTS', KEYS[2]) == 0 then
  return {'GONE'}
end
local announced = redis.call('GET', KEYS[1])
if announced == ARGV[1] then
  redis.call('DEL', KEYS[1])
end
local sign, quantity, call = string.match(redis.call('GET', KEYS[3]) or '0:', '^(%-?)(%d+):(.*)$')
if ARGV[5] == 'WITHDRAW' then
  return {'REFUNDED_BEFORE'}
elseif quantity == '0' then
  -- `forgets` is when the segment's first order can have expired.
  local late = call == 'late' or sign == '' and redis.call('TIME')[1] * 1000 >= tonumber(redis.call('HGET', KEYS[2], 'forgets') or 0)
  redis.call('SET', KEYS[3], '-0:' .. (late and 'late' or ARGV[1]), 'NX', 'PX', ARGV[2])
  return {late and 'FORGOTTEN' or 'NEVER_DEDUCTED'}
elseif quantity ~= ARGV[4] then
  return {'OTHER_QUANTITY'}
elseif sign == '-' then
  return {call == ARGV[1] and 'REFUNDED' or 'REFUNDED_BEFORE'}
elseif announced and announced ~= ARGV[1] then
  return {'ANNOUNCED'}
elseif ARGV[5] == 'ANNOUNCE' then
  redis.call('SET', KEYS[1], ARGV[1], 'PX', 60000)
  return {'REFUNDED'}
end
redis.call('SET', KEYS[3], '-' .. quantity .. ':' .. ARGV[1], 'PX', ARGV[2])
restock(KEYS[2], quantity)
uncount(KEYS[4], ARGV[3], quantity)
return {'REFUNDED'}
