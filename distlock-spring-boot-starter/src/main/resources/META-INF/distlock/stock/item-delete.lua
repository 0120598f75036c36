-- Marks an item as deleted before its segments go, and removes it after. Safe to repeat.
-- KEYS: item
-- ARGV: generation, 'mark' or 'remove'
-- Reply: {}
if redis.call('HGET', KEYS[1], 'generation') ~= ARGV[1] then
  return {}
end
if ARGV[2] == 'mark' then
  redis.call('HSET', KEYS[1], 'deleted', 1)
else
  redis.call('DEL', KEYS[1])
end
return {}
