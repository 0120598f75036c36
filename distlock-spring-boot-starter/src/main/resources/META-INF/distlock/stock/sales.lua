-- Opens deduct.lua. The orders that share a run read a segment's units once, and lower them together at its end.
local stored, owed = {}, {}

local function units_in(segment)
  local units = stored[segment] or tonumber(redis.call('HGET', segment, 'units'))
  return units and units - (owed[segment] or 0)
end

local function lower(segment, quantity)
  stored[segment] = redis.call('HINCRBY', segment, 'units', string.format('%.0f', -quantity))
end

-- The first sale is written at once. So a lone order needs no more, and the server has shown that it takes the write.
local function sell(segment, quantity)
  if stored[segment] then
    owed[segment] = (owed[segment] or 0) + quantity
  else
    lower(segment, quantity)
  end
end

local function is_past(millis)
  local time = redis.call('TIME')
  return time[1] * 1000 + time[2] / 1000 > tonumber(millis)
end

function finish()
  for segment, quantity in pairs(owed) do
    lower(segment, quantity)
  end
end

