-- Gives a user one of a limited number of coupons, once.
-- KEYS: the counter of coupons left, which must exist; the set of users who have one
-- ARGV: the user
-- Reply: CLAIMED, ALREADY_CLAIMED or SOLD_OUT
if not string.find(ARGV[1], '%S') then
  return redis.error_reply('the user must not be blank')
end
local left = redis.call('GET', KEYS[1])
if not left or #left > 15 or not (left == '0' or string.find(left, '^[1-9]%d*$')) then
  return redis.error_reply('there is no count of coupons at ' .. KEYS[1])
elseif redis.call('SISMEMBER', KEYS[2], ARGV[1]) == 1 then
  return 'ALREADY_CLAIMED'
elseif left == '0' then
  return 'SOLD_OUT'
end
redis.call('DECR', KEYS[1])
redis.call('SADD', KEYS[2], ARGV[1])
return 'CLAIMED'
