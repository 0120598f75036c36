-- Deletes a key if it has the expected value.
-- KEYS: the key
-- ARGV: the expected value
-- Reply: whether it was deleted
if not KEYS[1] or #ARGV ~= 1 then
  return redis.error_reply('it takes a key and the expected value')
end
return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) == 1
