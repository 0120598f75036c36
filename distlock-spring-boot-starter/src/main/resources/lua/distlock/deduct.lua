-- Takes units from a counter, unless it has too few.
-- KEYS: the counter, which must exist
-- ARGV: the quantity, a whole number from 1, of at most 15 digits
-- Reply: the units left, or -1 when there are too few
if #ARGV[1] > 15 or not string.find(ARGV[1], '^[1-9]%d*$') then
  return redis.error_reply('the quantity must be a whole number from 1, of at most 15 digits')
end
local units = redis.call('GET', KEYS[1])
if not units then
  return redis.error_reply('there is no stock at ' .. KEYS[1])
elseif #units > 15 or not string.find(units, '^%-?%d+$') then
  return redis.error_reply('the stock at ' .. KEYS[1] .. ' is not a whole number of at most 15 digits')
elseif tonumber(units) < tonumber(ARGV[1]) then
  return -1
end
return redis.call('DECRBY', KEYS[1], ARGV[1])
