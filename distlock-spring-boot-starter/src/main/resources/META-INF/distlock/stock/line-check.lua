-- A line has a TTL once it was sold. That begins again here, since a cart whose sale was undone can be extended.
-- KEYS: segment, line
-- ARGV: a sold line's life in ms
-- Reply: {1} if the segment exists and the line holds some of its units, or else {0}
local holds = redis.call('EXISTS', KEYS[1]) == 1 and string.match(redis.call('GET', KEYS[2]) or '', '^%d')
if holds and redis.call('PTTL', KEYS[2]) > 0 then
  redis.call('PEXPIRE', KEYS[2], ARGV[1])
end
return {holds and 1 or 0}
