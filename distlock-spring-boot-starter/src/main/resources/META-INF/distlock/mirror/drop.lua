-- Ends an entry's hold.
-- ARGV: the entry's key, the owner, 1 if the entry may have been committed
-- Reply: {}
if exists(KEYS) then
  allow_writes(KEYS)
  local holds = holds_of(KEYS, ARGV[1])
  if holds.s.owner == ARGV[2] then
    put(KEYS, holds, 's')
  end
  if ARGV[3] == '1' then
    doubt(KEYS, ARGV[1])
  end
end
return {}
