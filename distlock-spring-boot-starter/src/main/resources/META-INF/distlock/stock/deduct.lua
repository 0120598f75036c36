-- Sells to an order from its home segment. Safe to repeat: an order's record is '<quantity>:<call id>', with a minus
-- sign before it once it is cancelled. An id that ends in ? is a transaction's claim, which undo.lua can take back. Each
-- repeat then adds its own claim, or a ! that keeps the order for good.
-- KEYS: segment, order, and the segment's buyers if there is a limit, or else for an order with a buyer its id's mark
-- ARGV: quantity, call id, the record's life in ms, buyer, limit per buyer, sale window, then transfers. A cart's line has
--       a blank call id and no TTL. In place of a life it brings the time in ms after which its cancellation may have been forgotten
-- Reply: the name of a DeductResult, or SHORT, OTHER_QUANTITY or GONE
local segment, quantity = KEYS[1], ARGV[1] + 0
if ARGV[7] and redis.call('EXISTS', segment) == 1 then
  stored[segment] = nil
  take_in(segment, ARGV, 7)
end
local units = units_in(segment)
if not units then
  return 'GONE'
end
local mine, line, limited = ARGV[1] .. ':' .. ARGV[2], ARGV[2] == '', KEYS[3] and ARGV[5] ~= '0'
local refusal = line and is_past(ARGV[3]) and 'CANCELLED'
  or not is_on_sale(ARGV[6]) and 'NOT_ON_SALE'
  or limited and (redis.call('HGET', KEYS[3], ARGV[4]) or 0) + quantity > tonumber(ARGV[5]) and 'LIMIT_REACHED'
  or units < quantity and 'SHORT'
local recorded = not refusal and (line and redis.pcall('SET', KEYS[2], mine, 'NX')
  or not line and redis.pcall('SET', KEYS[2], mine, 'NX', 'PX', ARGV[3]))
if recorded and recorded.ok then
  sell(segment, quantity)
  if limited then
    redis.call('HINCRBY', KEYS[3], ARGV[4], ARGV[1])
  elseif KEYS[3] then
    redis.call('SET', KEYS[3], 1, 'PX', ARGV[3])
  end
  return 'DEDUCTED'
end
local record = redis.call('GET', KEYS[2])
if record then
  local earlier = string.match(record, '^%d+')
  if earlier == ARGV[1] and string.sub(record, -1) == '?' and not string.find(record, ARGV[2], 1, true) then
    local claim = string.sub(ARGV[2], -1) == '?' and #record < 200 and ARGV[2] or '!'
    redis.call('SET', KEYS[2], record .. claim, 'KEEPTTL')
  end
  return (record == mine or string.sub(mine, -1) == '?' and string.sub(record, 1, #mine) == mine) and 'DEDUCTED'
    or earlier == ARGV[1] and 'ALREADY_DEDUCTED' or earlier and 'OTHER_QUANTITY' or 'CANCELLED'
end
return refusal or error(recorded.err, 0)
