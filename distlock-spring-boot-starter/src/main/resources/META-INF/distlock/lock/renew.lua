-- Makes locks last at least a lease longer, where their owners still have them. A lease of 0 only asks.
-- KEYS: locks
-- ARGV: an owner for each lock, then the lease in ms
-- Reply: {replicas, then 1 or 0 for each lock}
local lease, reply, wrote = tonumber(ARGV[#ARGV]), {0}, false
for i, lock in ipairs(KEYS) do
  -- One key that was overwritten with another type must not fail the others.
  local value = redis.pcall('HGET', lock, ARGV[i])
  local held = type(value) == 'string'
  if held and value ~= '1' then
    local now = millis()
    local expiry, permit = parse_share(value)
    held = expiry > now
    if held and lease > 0 then
      redis.call('HSET', lock, ARGV[i], text(math.max(expiry, now + lease)) .. ':' .. permit)
    end
  end
  if held and lease > 0 then
    outlast(lock, lease)
    wrote = true
  end
  reply[i + 1] = held and 1 or 0
end
if wrote then
  reply[1] = replicas()
end
return reply
