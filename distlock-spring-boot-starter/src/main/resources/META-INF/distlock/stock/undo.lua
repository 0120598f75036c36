-- Takes a claim off an order's record. With the last one, the order has never happened. Safe to repeat.
-- KEYS: those of deduct.lua
-- ARGV: the claim, buyer, limit per buyer
-- Reply: {DONE or GONE}
if redis.call('EXISTS', KEYS[1]) == 0 then
  return {'GONE'}
end
local quantity, claims = string.match(redis.call('GET', KEYS[2]) or '', '^(%d+):(.+)$')
local from, to = string.find(claims or '', ARGV[1], 1, true)
if claims == ARGV[1] then
  redis.call('DEL', KEYS[2])
  restock(KEYS[1], quantity)
  if ARGV[3] ~= '0' then
    uncount(KEYS[3], ARGV[2], quantity)
  elseif KEYS[3] then
    redis.call('DEL', KEYS[3])
  end
elseif from then
  redis.call('SET', KEYS[2], quantity .. ':' .. string.sub(claims, 1, from - 1) .. string.sub(claims, to + 1), 'KEEPTTL')
end
return {'DONE'}
