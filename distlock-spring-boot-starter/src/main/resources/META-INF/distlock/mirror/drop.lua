-- Ends an entry's hold.
-- ARGV: the entry's key, the owner, 1 if the entry may have been committed
-- Reply: {}
if exists(KEYS) then
  allow_writes(KEYS)
  if hold_at(KEYS, 's' .. ARGV[1]).owner == ARGV[2] then
    put(KEYS, 's' .. ARGV[1])
  end
  if ARGV[3] == '1' then
    doubt(KEYS, ARGV[1])
  end
end
return {}
