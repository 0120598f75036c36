-- KEYS: segment
-- Reply: its fields and values in turn; none if it is gone
return redis.call('HGETALL', KEYS[1])
