-- Adds to a counter, unless that would take it past a cap. A missing counter is 0.
-- KEYS: the counter
-- ARGV: the amount, from 1; the cap, from 0. Whole numbers of at most 15 digits.
-- Reply: the new count, or -1 when it would pass the cap
if #ARGV[1] > 15 or not string.find(ARGV[1], '^[1-9]%d*$') or #ARGV[2] > 15 or not string.find(ARGV[2], '^%d+$') then
  return redis.error_reply('the amount must be a whole number from 1 and the cap one from 0, of at most 15 digits')
end
local count = redis.call('GET', KEYS[1]) or '0'
if #count > 15 or not string.find(count, '^%d+$') then
  return redis.error_reply('the count at ' .. KEYS[1] .. ' is not a whole number from 0, of at most 15 digits')
elseif count + ARGV[1] > tonumber(ARGV[2]) then
  return -1
end
return redis.call('INCRBY', KEYS[1], ARGV[1])
