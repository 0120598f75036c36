-- KEYS: item
-- Reply: {generation, the segments' hash tags, limit per buyer, `deleted` or '', 1 if its segments are indexed}, or {} if there is no item
local item = redis.call('HMGET', KEYS[1], 'generation', 'tags', 'limit', 'deleted', 'traced')
return item[1] and {item[1], item[2], item[3], item[4] or '', item[5] and 1 or 0} or {}
