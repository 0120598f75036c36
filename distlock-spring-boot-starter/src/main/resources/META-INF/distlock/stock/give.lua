-- Sends units to another segment, by raising the total that this one has ever sent it. Giving none confirms that total.
-- A repeat sends more, which loses nothing.
-- KEYS: segment
-- ARGV: the taker's index, the units wanted
-- Reply: {the total, the units given now, the units left}, or {} if the segment is gone
local units = tonumber(redis.call('HGET', KEYS[1], 'units'))
if not units then
  return {}
end
local given, out = math.min(units, tonumber(ARGV[2])), 'out:' .. ARGV[1]
redis.call('HINCRBY', KEYS[1], out, string.format('%.0f', given))
redis.call('HSET', KEYS[1], 'units', string.format('%.0f', units - given))
return {redis.call('HGET', KEYS[1], out), given, units - given}
