-- The record with all its refunds, for a ledger that adopts it.
-- ARGV: id
present(KEYS, ARGV)
local fields, refunds = redis.call('HGETALL', KEYS[1]), redis.call('HGETALL', KEYS[3])
for i = 1, #refunds, 2 do
  table.insert(fields, 'refund:' .. refunds[i])
  table.insert(fields, refunds[i + 1])
end
return fields
