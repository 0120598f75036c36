-- Frees a lock whoever has it.
-- KEYS: lock
-- ARGV: channel, whether this is a cluster
-- Reply: {1 if it was held}
if redis.call('HLEN', KEYS[1]) == 0 then
  return {0}
end
redis.call('DEL', KEYS[1])
announce(ARGV[1], ARGV[2], '0')
return {1}
