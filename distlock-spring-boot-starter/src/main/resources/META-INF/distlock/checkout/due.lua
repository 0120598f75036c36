-- Claims orders that are due, so that other sweepers take the next ones.
-- KEYS: a bucket's index
-- ARGV: the most orders to claim
-- Reply: their ids
local ids = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', after(0), 'LIMIT', 0, ARGV[1])
for _, id in ipairs(ids) do
  redis.call('ZREM', KEYS[1], id) -- First, since a full server refuses a script whose first write could grow memory.
  redis.call('ZADD', KEYS[1], soon, id)
end
return ids
