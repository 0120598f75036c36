-- Claims orders that are due, so that other instances take the next ones.
-- KEYS: a bucket's index or its queue
-- ARGV: the most orders to claim, and for how many ms
-- Reply: their ids
local ids = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', after(0), 'LIMIT', 0, ARGV[1])
if ids[1] then
  redis.call('ZREM', KEYS[1], '') -- First, since a full server refuses a script whose first write could grow memory.
end
for _, id in ipairs(ids) do
  redis.call('ZADD', KEYS[1], after(ARGV[2]), id)
end
return ids
