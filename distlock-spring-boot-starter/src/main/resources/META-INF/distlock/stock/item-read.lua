-- KEYS: item
-- Reply: {generation, the segments' hash tags, limit per buyer, `deleted` or ''}, or {} if there is no item
local item = redis.call('HMGET', KEYS[1], 'generation', 'tags', 'limit', 'deleted')
return item[1] and {item[1], item[2], item[3], item[4] or ''} or {}
