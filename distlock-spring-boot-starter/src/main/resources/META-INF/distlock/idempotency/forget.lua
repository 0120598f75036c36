-- Deletes one attempt's record, and never a later one's. Safe to repeat.
-- KEYS: record
-- ARGV: the attempt's fencing token
-- Reply: {}
if token == ARGV[1] then
  redis.call('DEL', KEYS[1])
end
return {}
