-- Writes the records of orders whose units a restored segment does not have. Safe to repeat.
-- KEYS: segment, its buyers, then each order's record and its id's mark
-- ARGV: the records' life in ms, the limit per buyer or 0, then each order's quantity and buyer
-- Reply: {LOADED or GONE}
if redis.call('EXISTS', KEYS[1]) == 0 then
  return {'GONE'}
end
for i = 3, #KEYS, 2 do
  local quantity, buyer = ARGV[i], ARGV[i + 1]
  if redis.call('SET', KEYS[i], quantity .. ':', 'NX', 'PX', ARGV[1]) and buyer ~= '' then
    if ARGV[2] ~= '0' then
      redis.call('HINCRBY', KEYS[2], buyer, quantity)
    else
      redis.call('SET', KEYS[i + 1], 1, 'PX', ARGV[1])
    end
  end
end
return {'LOADED'}
