-- Keeps other refunds away from an order while a transaction's own ones wait for its commit.
-- ARGV: id, who announces, for how many ms, which is 0 to withdraw, then the refunds' ids
if present(KEYS, ARGV) and not is_announced(KEYS, ARGV[2]) then
  allow_writes(KEYS)
  redis.call('HSET', KEYS[1], 'announcer', ARGV[2], 'announced', after(ARGV[3]))
end
return with_refunds(KEYS, ARGV, 4, #ARGV)
