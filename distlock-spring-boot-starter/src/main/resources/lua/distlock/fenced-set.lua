-- Sets a value, unless a write with a newer fencing token came first. The value keeps its expiry.
-- KEYS: the value; the highest token so far
-- ARGV: the token, the new value
-- Reply: whether it was set
local token = ARGV[1]
if not string.find(token, '^[1-9]%d*$') or #ARGV ~= 2 then
  return redis.error_reply('it takes a token, which is a whole number from 1, and the new value')
end
-- Tokens exceed 2^53, so they are compared as decimal strings.
local highest = redis.call('GET', KEYS[2]) or '0'
if not string.find(highest, '^%d+$') then
  return redis.error_reply('the value at ' .. KEYS[2] .. ' is not a token')
elseif #token < #highest or (#token == #highest and token < highest) then
  return false
end
redis.call('SET', KEYS[2], token)
redis.call('SET', KEYS[1], ARGV[2], 'KEEPTTL')
return true
