-- Sets units aside for a cart's line, or for an entry that is about to be written.
-- ARGV: seen, the hold's field, its owner, what the entry adds to the units, the buyer's key, the most units for that buyer,
--       the hold's life in ms or for a cart its end, the caller's own guards, and `new`, `any` or `reserved`: whether the key
--       must be new to the filter, need not be, or must have a cart's hold. `look` is as `new`, but holds
--       nothing. Then comes the sale window. A cart adds its attempt's rank, which its hold keeps in place of a plan
-- Reply: {the name of a Verdict, 1 if the ledger may have the key, the plan or for a look the free units}
local unable = refusal_to_answer(KEYS, ARGV[1])
if unable then
  return {unable, 0, ''}
end
local field, change, buyer, own, mode = ARGV[2], tonumber(ARGV[4]), ARGV[5], ARGV[8], ARGV[9]
local key, for_cart, units = string.sub(field, 2), string.sub(field, 1, 1) == 'c', math.max(0, -change)
local holds = holds_of(KEYS, key)
local cart, sale = holds.c, holds.s
local old, known = for_cart and cart or sale, (sale.owner or knows(KEYS, key)) and 1 or 0
local free, planned = get(KEYS, 'free') + cart.units, 0
for _, added in changes(own) do
  free = free + tonumber(added)
end
for _, part in changes(sale.plan) do
  planned = planned + tonumber(part)
end
if old.owner == ARGV[3] then
  return {old.state == 'void' and 'LOST' or 'HELD', known, old.plan}
elseif old.state == 'open' and planned == change then
  return {'SHARED', known, old.plan}
elseif (mode == 'new' or mode == 'look') and known == 1 then
  return {'KNOWN', known, ''}
elseif for_cart and mode ~= 'look' and (tonumber(cart.plan) or 0) > tonumber(ARGV[11]) then
  return {'LOST', known, ''}
elseif mode == 'reserved' then
  if cart.units < units then
    return {'LOST', known, ''}
  end
elseif not is_on_sale(ARGV[10]) then
  return {'NOT_ON_SALE', known, ''}
elseif units > 0 then
  if buyer ~= '' and get(KEYS, 'b' .. buyer) - (cart.buyer == buyer and cart.units or 0) + units > tonumber(ARGV[6]) then
    return {'LIMIT_REACHED', known, ''}
  elseif free < units then
    return {'SOLD_OUT', known, ''}
  end
end
if mode == 'look' then
  return {'SEEN', known, text(free)}
end
if mode == 'reserved' or change > 0 then
  allow_writes(KEYS)
end
local plan = for_cart and ARGV[11] or plan_for(KEYS, change, own)
if not plan then
  return {'SOLD_OUT', known, ''}
end
local hold = {owner = ARGV[3], state = for_cart and 'held' or 'open', units = units, buyer = buyer, plan = plan}
put(KEYS, holds, for_cart and 'c' or 's', hold, tonumber(ARGV[7]) + (for_cart and 0 or now))
return {'HELD', known, plan}
