-- Finishes transfers. Safe to repeat.
-- KEYS: segment
-- ARGV: transfers
-- Reply: {}
if redis.call('EXISTS', KEYS[1]) == 1 then
  take_in(KEYS[1], ARGV, 1)
end
return {}
