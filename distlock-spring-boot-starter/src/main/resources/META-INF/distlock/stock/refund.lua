-- Cancels an order, and gives back what it took. Safe to repeat.
-- KEYS: segment, order, and the segment's buyers if there is a limit
-- ARGV: call id, the record's life in ms, buyer
-- Reply: {REFUNDED, NOTHING or GONE}
if redis.call('EXISTS', KEYS[1]) == 0 then
  return {'GONE'}
end
local sign, quantity, call = string.match(redis.call('GET', KEYS[2]) or '0:', '^(%-?)(%d+):(.*)$')
if sign == '-' then
  return {call == ARGV[1] and quantity ~= '0' and 'REFUNDED' or 'NOTHING'}
end
redis.call('SET', KEYS[2], '-' .. quantity .. ':' .. ARGV[1], 'PX', ARGV[2])
if quantity == '0' then
  return {'NOTHING'}
end
restock(KEYS[1], quantity)
uncount(KEYS[3], ARGV[3], quantity)
return {'REFUNDED'}
