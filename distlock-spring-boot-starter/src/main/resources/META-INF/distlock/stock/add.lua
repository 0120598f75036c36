-- Adds units to the first segment, which counts all that the item was ever given. Safe to repeat.
-- KEYS: segment, the call's receipt
-- ARGV: units, the most that an item may be given, the receipt's life in ms
-- Reply: {ADDED, TOO_MANY, OTHER_QUANTITY or GONE}
local loaded, receipt, mine = redis.call('HGET', KEYS[1], 'loaded'), redis.call('GET', KEYS[2]), ARGV[1] .. ':added'
if not loaded then
  return {'GONE'}
elseif receipt then
  return {receipt == mine and 'ADDED' or 'OTHER_QUANTITY'}
elseif loaded + ARGV[1] > tonumber(ARGV[2]) then
  return {'TOO_MANY'}
end
redis.call('SET', KEYS[2], mine, 'PX', ARGV[3])
redis.call('HINCRBY', KEYS[1], 'loaded', ARGV[1])
restock(KEYS[1], ARGV[1])
return {'ADDED'}
