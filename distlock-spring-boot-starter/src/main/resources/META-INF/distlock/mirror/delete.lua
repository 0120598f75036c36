-- KEYS: a mirror's two
-- Reply: {}
redis.call('UNLINK', KEYS[1], KEYS[2])
return {}
