-- Moves a segment to where no script changes it, for a ledger to adopt. Safe to repeat.
-- KEYS: segment, its frozen form
-- Reply: its fields and values in turn; none if it is gone
if redis.call('EXISTS', KEYS[1]) == 1 then
  redis.call('RENAME', KEYS[1], KEYS[2])
end
return redis.call('HGETALL', KEYS[2])
