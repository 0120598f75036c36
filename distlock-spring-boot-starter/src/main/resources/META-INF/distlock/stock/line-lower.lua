-- Lowers what a cart's line holds, and puts the rest back on sale. It never raises it, so it is safe to repeat, and in
-- any order. A line that holds nothing is cancelled, which stops a deduction that is still on its way.
-- KEYS: segment, line, the segment's buyers, its frozen form
-- ARGV: the units to keep, the line's life in ms, buyer, and '' or the time in ms at which that life is to end instead
-- Reply: {1} if units came back, {-1} if the segment is gone, or else {0}
if redis.call('EXISTS', KEYS[1]) == 0 then
  -- A ledger that is adopting the segment must still find the line's units.
  if redis.call('EXISTS', KEYS[4]) == 0 then
    redis.call('DEL', KEYS[2])
  end
  return {-1}
end
local held = tonumber(string.match(redis.call('GET', KEYS[2]) or '', '^%d+') or 0)
local kept = math.min(held, tonumber(ARGV[1]))
local life = ARGV[4] == '' and ARGV[2] or string.format('%.0f', math.max(0, ARGV[4] - redis.call('TIME')[1] * 1000) + 1000)
redis.call('DEL', KEYS[2]) -- First, since a full server refuses a script whose first write could grow memory.
redis.call('SET', KEYS[2], string.format(kept > 0 and '%.0f:' or '-0:', kept), 'PX', life)
if held > kept then
  local freed = string.format('%.0f', held - kept)
  restock(KEYS[1], freed)
  uncount(KEYS[3], ARGV[3], freed)
end
return {held > kept and 1 or 0}
