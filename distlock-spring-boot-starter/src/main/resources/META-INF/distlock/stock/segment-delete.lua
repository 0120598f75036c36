-- KEYS: a segment, or a key that belongs to one
-- Reply: {}
redis.call('UNLINK', KEYS[1])
return {}
