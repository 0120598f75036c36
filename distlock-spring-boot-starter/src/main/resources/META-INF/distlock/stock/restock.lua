-- Opens the scripts that put units into a segment. The first release raises only the version, so `restocks` tells for how
-- many of the versions the units are in `restocked`. That also stops rising if the sum has outgrown 64 bits.
local function restock(segment, units)
  redis.call('HINCRBY', segment, 'units', units)
  redis.call('HINCRBY', segment, 'version', 1)
  if type(redis.pcall('HINCRBY', segment, 'restocked', units)) == 'number' then
    redis.call('HINCRBY', segment, 'restocks', 1)
  end
end

-- Gives a buyer's allowance back, if the item counts its buyers.
local function uncount(buyers, buyer, units)
  if buyers and redis.call('HEXISTS', buyers, buyer) == 1 and redis.call('HINCRBY', buyers, buyer, '-' .. units) <= 0 then
    redis.call('HDEL', buyers, buyer)
  end
end

