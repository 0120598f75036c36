-- Writes an item's key, unless it has one. Safe to repeat.
-- KEYS: item
-- ARGV: generation, its life in ms or 0, the segments' hash tags, limit per buyer or 0, then any other fields and their values
-- Reply: {1} if the item is now of this generation, or else {0}
if redis.call('EXISTS', KEYS[1]) == 0 then
  redis.call('HSET', KEYS[1], 'generation', ARGV[1], 'tags', ARGV[3], 'limit', unpack(ARGV, 4))
  if ARGV[2] ~= '0' then
    redis.call('PEXPIRE', KEYS[1], ARGV[2])
  end
end
return {redis.call('HGET', KEYS[1], 'generation') == ARGV[1] and 1 or 0}
