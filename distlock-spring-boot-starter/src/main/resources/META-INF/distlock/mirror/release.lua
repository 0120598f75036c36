-- Ends a cart's hold. What it leaves stops a reservation that is still on its way.
-- ARGV: the line's key, the owner, the hold's end
-- Reply: {}
local holds = holds_of(KEYS, ARGV[1])
if exists(KEYS) and (holds.c.owner or ARGV[2]) == ARGV[2] then
  allow_writes(KEYS)
  put(KEYS, holds, 'c', {owner = ARGV[2], state = 'void', units = 0, buyer = '', plan = ''}, tonumber(ARGV[3]))
end
return {}
