-- Cancels an order, and gives back what it took. Safe to repeat.
-- KEYS: segment, order, and the segment's buyers if there is a limit
-- ARGV: call id, the record's life in ms, buyer, quantity
-- Reply: {REFUNDED, REFUNDED_BEFORE, NEVER_DEDUCTED, OTHER_QUANTITY or GONE}
if redis.call('EXISTS', KEYS[1]) == 0 then
  return {'GONE'}
end
local sign, quantity, call = string.match(redis.call('GET', KEYS[2]) or '0:', '^(%-?)(%d+):(.*)$')
if quantity == '0' then
  redis.call('SET', KEYS[2], '-0:' .. ARGV[1], 'NX', 'PX', ARGV[2])
  return {'NEVER_DEDUCTED'}
elseif quantity ~= ARGV[4] then
  return {'OTHER_QUANTITY'}
elseif sign == '-' then
  return {call == ARGV[1] and 'REFUNDED' or 'REFUNDED_BEFORE'}
end
redis.call('SET', KEYS[2], '-' .. quantity .. ':' .. ARGV[1], 'PX', ARGV[2])
restock(KEYS[1], quantity)
uncount(KEYS[3], ARGV[3], quantity)
return {'REFUNDED'}
