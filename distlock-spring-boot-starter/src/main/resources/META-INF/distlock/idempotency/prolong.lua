-- Has a record live for at least so long from now. Safe to repeat.
-- KEYS: record
-- ARGV: that time in ms
-- Reply: {}
local left = redis.call('PTTL', KEYS[1])
if left >= 0 and left < tonumber(ARGV[1]) then
  redis.call('PEXPIRE', KEYS[1], ARGV[1])
end
return {}
