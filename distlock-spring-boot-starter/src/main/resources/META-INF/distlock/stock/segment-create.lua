-- Safe to repeat.
-- KEYS: segment
-- ARGV: its units, the units of the whole item
-- Reply: {}
redis.call('HSETNX', KEYS[1], 'units', ARGV[1])
redis.call('HSETNX', KEYS[1], 'loaded', ARGV[2])
return {}
