-- Opens the scripts that use KEYS[4], the bucket's queue of expired orders that no listener has had yet. A score there is
-- the time at which the order is next to be delivered. The queue lasts as long as the last of its orders' records.
local function enqueue(KEYS, id, pause, life)
  redis.call('ZADD', KEYS[4], after(pause), id)
  redis.call('PEXPIRE', KEYS[1], life)
  if redis.call('PTTL', KEYS[4]) < tonumber(life) then
    redis.call('PEXPIRE', KEYS[4], life)
  end
end
