-- Safe to repeat.
-- KEYS: segment
-- ARGV: its units, the units of the whole item, the life of an order's record in ms, its own life in ms or 0
-- Reply: {}
if redis.call('HSETNX', KEYS[1], 'units', ARGV[1]) == 1 then
  local forgets = string.format('%.0f', redis.call('TIME')[1] * 1000 + ARGV[3])
  redis.call('HSET', KEYS[1], 'loaded', ARGV[2], 'forgets', forgets)
  if ARGV[4] ~= '0' then
    redis.call('PEXPIRE', KEYS[1], ARGV[4])
  end
end
return {}
