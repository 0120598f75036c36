-- KEYS: item
-- Reply: {the generation of its segments or else of its mirror, the segments' hash tags, limit per buyer, `deleted`,
--        1 if its segments are indexed, the id of its ledger, its sale window}, with '' for what it lacks
local item = redis.call('HMGET', KEYS[1], 'generation', 'tags', 'limit', 'deleted', 'traced', 'ledger', 'mirror', 'window')
return {item[1] or item[7] or '', item[2] or '', item[3] or '', item[4] or '', item[5] and 1 or 0, item[6] or '',
  item[8] or ''}
