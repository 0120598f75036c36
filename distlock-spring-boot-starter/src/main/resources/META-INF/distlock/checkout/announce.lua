-- Keeps other refunds away from an order while a transaction's own ones wait for its commit.
-- ARGV: id, who announces, for how many ms, which is 0 to withdraw
if present(KEYS, ARGV) and not is_announced(KEYS, ARGV[2]) then
  redis.call('HSET', KEYS[1], 'announcer', ARGV[2], 'announced', after(ARGV[3]))
end
return redis.call('HGETALL', KEYS[1])
