-- Opens the scripts that put units into a segment. `restocked` is their sum, which starts again if it outgrows 64 bits.
local function restock(segment, units)
  redis.call('HINCRBY', segment, 'units', units)
  if type(redis.pcall('HINCRBY', segment, 'restocked', units)) ~= 'number' then
    redis.call('HSET', segment, 'restocked', 0)
  end
end

-- Gives a buyer's allowance back, if the item counts its buyers.
local function uncount(buyers, buyer, units)
  if buyers and redis.call('HEXISTS', buyers, buyer) == 1 and redis.call('HINCRBY', buyers, buyer, '-' .. units) <= 0 then
    redis.call('HDEL', buyers, buyer)
  end
end

