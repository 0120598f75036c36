-- Reads or changes the set of an item's segments in one slot. Safe to repeat.
-- KEYS: the set
-- ARGV: SMEMBERS, or SADD or SREM and a segment
-- Reply: that of the command
return redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
