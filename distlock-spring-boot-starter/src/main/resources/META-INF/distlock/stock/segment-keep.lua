-- KEYS: segment
-- Reply: {}
redis.call('PERSIST', KEYS[1])
return {}
