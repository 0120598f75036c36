-- Renews an entry's hold, even if Redis has lost it. Once its transaction has ended, its guards are free for the next one.
-- ARGV: the entry's key, the owner, `open` or `ended`, what the entry adds to the units, the buyer's key, the plan, the life in ms
-- Reply: {}
if not exists(KEYS) then
  return {}
end
allow_writes(KEYS)
local holds, change = holds_of(KEYS, ARGV[1]), tonumber(ARGV[4])
-- A key that is in the filter and has no hold has been followed already.
if holds.s.owner or not knows(KEYS, ARGV[1]) then
  local hold = {owner = ARGV[2], state = ARGV[3], units = math.max(0, -change), buyer = ARGV[5], plan = ARGV[6]}
  put(KEYS, holds, 's', hold, now + tonumber(ARGV[7]))
end
-- New units come only from the ledger, and the next caller must find them.
add(KEYS, 'doubts', ARGV[3] == 'ended' and change > 0 and 1 or 0)
return {}
