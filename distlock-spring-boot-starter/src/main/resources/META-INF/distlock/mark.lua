-- Adds to the replication stream, and leaves nothing. From Redis 7.2, WAIT covers the stream only up to the connection's
-- last write, so without this a verdict that rests on someone else's write would not be confirmed.
-- KEYS: a key of our own, in a slot of this server
-- Reply: {}
redis.call('DEL', KEYS[1]) -- A full server lets a script write once it has deleted.
redis.call('SET', KEYS[1], '')
redis.call('DEL', KEYS[1])
return {}
