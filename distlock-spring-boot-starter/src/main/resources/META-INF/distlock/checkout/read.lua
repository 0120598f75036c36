-- ARGV: id
if not present(KEYS, ARGV) then
  -- A record that was evicted must not be due for ever.
  redis.call('ZREM', KEYS[2], ARGV[1])
end
return redis.call('HGETALL', KEYS[1])
