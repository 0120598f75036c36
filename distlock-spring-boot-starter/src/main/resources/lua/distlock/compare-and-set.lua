-- Replaces a value if it is the expected one, and keeps its expiry. A missing key equals nothing.
-- KEYS: the key
-- ARGV: the expected value, the new value
-- Reply: whether it was replaced
if #ARGV ~= 2 then
  return redis.error_reply('it takes the expected value and the new value')
elseif redis.call('GET', KEYS[1]) ~= ARGV[1] then
  return false
end
redis.call('SET', KEYS[1], ARGV[2], 'KEEPTTL')
return true
