-- Moves one generation of an item on. The field `deleted` keeps it from being sold: it is 1 while its segments are
-- removed, and 'restoring' while they are filled. Safe to repeat.
-- KEYS: item
-- ARGV: generation, and the name of an ItemStep
-- Reply: {1} if this generation is now on sale, or else {0}
if redis.call('HGET', KEYS[1], 'generation') ~= ARGV[1] then
  return {0}
end
local step, deleted = ARGV[2], redis.call('HGET', KEYS[1], 'deleted')
if step == 'REMOVE' then
  redis.call('DEL', KEYS[1])
  return {0}
elseif step == 'MARK' or step == 'SEIZE' and deleted then
  redis.call('HSET', KEYS[1], 'deleted', 1)
elseif step == 'PUBLISH' and deleted == 'restoring' then
  redis.call('HDEL', KEYS[1], 'deleted')
elseif step == 'KEEP' then
  redis.call('PERSIST', KEYS[1])
elseif step == 'INDEXED' then
  redis.call('HSET', KEYS[1], 'traced', 1)
end
return {1 - redis.call('HEXISTS', KEYS[1], 'deleted')}
