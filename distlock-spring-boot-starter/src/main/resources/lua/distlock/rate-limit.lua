-- Allows so many calls in a fixed window, which opens with the first of them.
-- KEYS: the counter
-- ARGV: the calls allowed; the window in ms. Whole numbers from 1, of at most 12 digits.
-- Reply: whether this call is allowed
for _, number in ipairs({ARGV[1] .. '', ARGV[2] .. ''}) do
  if #number > 12 or not string.find(number, '^[1-9]%d*$') then
    return redis.error_reply('the limit and the window in ms must be whole numbers from 1, of at most 12 digits')
  end
end
local calls = tonumber(redis.call('GET', KEYS[1]) or 0)
if not calls then
  return redis.error_reply('the value at ' .. KEYS[1] .. ' is not a count')
end
local allowed = calls < tonumber(ARGV[1])
if allowed then
  redis.call('INCR', KEYS[1])
end
if redis.call('PTTL', KEYS[1]) == -1 then
  redis.call('PEXPIRE', KEYS[1], ARGV[2])
end
return allowed
