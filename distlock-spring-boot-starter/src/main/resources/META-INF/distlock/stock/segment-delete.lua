-- KEYS: segment or its buyers
-- Reply: {}
redis.call('UNLINK', KEYS[1])
return {}
