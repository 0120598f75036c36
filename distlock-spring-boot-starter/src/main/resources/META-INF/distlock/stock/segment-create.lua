-- Safe to repeat.
-- KEYS: segment
-- ARGV: its units, the units of the whole item, the life of an order's record in ms
-- Reply: {}
redis.call('HSETNX', KEYS[1], 'units', ARGV[1])
redis.call('HSETNX', KEYS[1], 'loaded', ARGV[2])
redis.call('HSETNX', KEYS[1], 'forgets', string.format('%.0f', redis.call('TIME')[1] * 1000 + ARGV[3]))
return {}
