-- Writes the records of orders whose units a restored segment does not have. Safe to repeat.
-- KEYS: segment, its buyers, then the orders
-- ARGV: the records' life in ms, the limit per buyer or 0, then each order's quantity and buyer
-- Reply: {LOADED or GONE}
if redis.call('EXISTS', KEYS[1]) == 0 then
  return {'GONE'}
end
for i = 3, #KEYS do
  local quantity, buyer = ARGV[2 * i - 3], ARGV[2 * i - 2]
  if redis.call('SET', KEYS[i], quantity .. ':', 'NX', 'PX', ARGV[1]) and ARGV[2] ~= '0' then
    redis.call('HINCRBY', KEYS[2], buyer, quantity)
  end
end
return {'LOADED'}
