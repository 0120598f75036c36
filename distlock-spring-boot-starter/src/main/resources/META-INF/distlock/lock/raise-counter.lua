-- Tells a RedLock server the token that its majority chose, so that the next grant there is above it.
-- KEYS: lock, counter
-- ARGV: owner, token number
-- Reply: {1 if the owner has the lock}
if tonumber(ARGV[2]) > (tonumber(redis.call('GET', KEYS[2])) or 0) then
  redis.call('SET', KEYS[2], ARGV[2])
end
return {redis.call('HEXISTS', KEYS[1], ARGV[1])}
