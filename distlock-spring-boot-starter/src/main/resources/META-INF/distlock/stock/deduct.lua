-- Sells to an order from its home segment. Safe to repeat: an order's record is '<quantity>:<call id>', with a minus
-- sign before it once it is cancelled.
-- KEYS: segment, order, and the segment's buyers if there is a limit
-- ARGV: quantity, call id, the record's life in ms, buyer, limit per buyer, then transfers
-- Reply: {the name of a DeductResult, or SHORT, OTHER_QUANTITY or GONE}
local segment, quantity = KEYS[1], ARGV[1]
if ARGV[6] and redis.call('EXISTS', segment) == 1 then
  take_in(segment, ARGV, 6)
end
local units = redis.call('HGET', segment, 'units')
if not units then
  return {'GONE'}
end
local mine, record = quantity .. ':' .. ARGV[2], redis.call('GET', KEYS[2])
if record then
  local recorded = string.match(record, '^%d+')
  return {record == mine and 'DEDUCTED' or recorded == quantity and 'ALREADY_DEDUCTED'
    or recorded and 'OTHER_QUANTITY' or 'CANCELLED'}
elseif KEYS[3] and (redis.call('HGET', KEYS[3], ARGV[4]) or 0) + quantity > tonumber(ARGV[5]) then
  return {'LIMIT_REACHED'}
elseif tonumber(units) < tonumber(quantity) then
  return {'SHORT'}
end
redis.call('SET', KEYS[2], mine, 'PX', ARGV[3])
redis.call('HINCRBY', segment, 'units', '-' .. quantity)
if KEYS[3] then
  redis.call('HINCRBY', KEYS[3], ARGV[4], quantity)
end
return {'DEDUCTED'}
