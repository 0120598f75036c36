-- Makes waiters count for longer, where they still have their places in the queue. Safe to repeat.
-- KEYS: lock, queue
-- ARGV: the places, then for how many ms they count
-- Reply: {}
local alive = text(-(millis() + ARGV[#ARGV]))
for i = 1, #ARGV - 1 do
  redis.call('ZADD', KEYS[2], 'XX', alive, ARGV[i] .. ':alive')
end
redis.call('PEXPIRE', KEYS[2], ARGV[#ARGV])
return {}
