-- Publishes an item, whose segments exist already. Safe to repeat.
-- KEYS: item
-- ARGV: generation, the segments' hash tags, limit per buyer or 0
-- Reply: {1} if the item is now of this generation, or else {0}
if redis.call('EXISTS', KEYS[1]) == 1 and redis.call('HGET', KEYS[1], 'generation') ~= ARGV[1] then
  return {0}
end
redis.call('HSET', KEYS[1], 'generation', ARGV[1], 'tags', ARGV[2], 'limit', ARGV[3])
return {1}
