-- KEYS[1] is the user's points, and ARGV[1] the amount. The reply is the points that are left.
if tonumber(ARGV[1]) < 1 then
  return redis.error_reply('the amount must be at least 1')
end
local left = redis.call('DECRBY', KEYS[1], ARGV[1])
if left < 0 then
  return redis.error_reply('not enough points')
end
return left
