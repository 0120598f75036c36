-- Reads or changes a set that lists an item's segments. Safe to repeat.
-- KEYS: the set
-- ARGV: SMEMBERS, or SADD or SREM and segments
-- Reply: that of the command
return redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
