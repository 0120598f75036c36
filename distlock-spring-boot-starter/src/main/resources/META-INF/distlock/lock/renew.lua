-- Makes locks last at least a lease longer, where their owners still have them. A lease of 0 only asks.
-- KEYS: locks
-- ARGV: an owner for each lock, then the lease in ms
-- Reply: {1 or 0 for each lock}
local lease, reply = tonumber(ARGV[#ARGV]), {}
for i, lock in ipairs(KEYS) do
  -- One key that was overwritten with another type must not fail the others.
  local value = redis.pcall('HGET', lock, ARGV[i])
  local held = type(value) == 'string'
  local share
  if held and value ~= '1' then
    local now = millis()
    local expiry, permit = parse_share(value)
    held, share = expiry > now, text(math.max(expiry, now + lease)) .. ':' .. permit
  end
  if held and lease > 0 then
    outlast(lock, lease) -- First, since a full server refuses a script whose first write could grow memory.
    if share then
      redis.call('HSET', lock, ARGV[i], share)
    end
  end
  reply[i] = held and 1 or 0
end
return reply
