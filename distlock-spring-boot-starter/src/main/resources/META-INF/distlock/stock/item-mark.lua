-- Has an item's key name its ledger, if the key is still of the expected generation. Safe to repeat.
-- KEYS: item
-- ARGV: that generation or '', the ledger's id, and the ledger's generation: '' for none, or `adopting` to keep the segments
-- Reply: {}
local segments, mirror = unpack(redis.call('HMGET', KEYS[1], 'generation', 'mirror'))
if (segments or mirror or '') ~= ARGV[1] then
  return {}
elseif ARGV[3] == 'adopting' then
  redis.call('HSET', KEYS[1], 'ledger', ARGV[2])
  return {}
end
redis.call('DEL', KEYS[1])
if ARGV[3] ~= '' then
  redis.call('HSET', KEYS[1], 'ledger', ARGV[2], 'mirror', ARGV[3])
end
return {}
