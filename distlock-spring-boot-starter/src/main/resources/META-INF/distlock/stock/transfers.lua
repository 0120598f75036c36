-- Opens the scripts that take in transfers. From args[first] on come pairs of a giver's index and the total that it
-- has sent here. Only what exceeds the total taken so far counts, so each unit arrives once.
local function take_in(segment, args, first)
  for i = first, #args, 2 do
    local field = 'in:' .. args[i]
    local sent, taken = args[i + 1], redis.call('HGET', segment, field) or '0'
    -- Totals may pass 2^53, though their difference does not.
    local high = (tonumber(string.sub(sent, 1, -10)) or 0) - (tonumber(string.sub(taken, 1, -10)) or 0)
    local arrived = high * 1e9 + (string.sub(sent, -9) - string.sub(taken, -9))
    if arrived > 0 then
      redis.call('HSET', segment, field, sent)
      redis.call('HINCRBY', segment, 'units', string.format('%.0f', arrived))
    end
  end
end

