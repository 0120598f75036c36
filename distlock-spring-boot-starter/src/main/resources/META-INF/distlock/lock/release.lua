-- Gives up an owner's lock, and its place in the queue. Safe to repeat.
-- KEYS: lock, and the queue if the owner may be in it
-- ARGV: owner, ms to keep the lock yet, channel, whether this is a cluster
-- Reply: {1 if the owner had the lock, how many listeners were told}
local lock, owner, keep = KEYS[1], ARGV[1], tonumber(ARGV[2])
local queued = KEYS[2] and redis.call('ZREM', KEYS[2], owner, owner .. ':alive') > 0
local value = redis.pcall('HGET', lock, owner)
local held = type(value) == 'string'
-- What is kept goes under another name, where no late renewal finds it. HSET never comes first, since a full
-- server refuses a script whose first write could grow memory.
if held and value == '1' then
  if keep > 0 then
    redis.call('PEXPIRE', lock, ARGV[2])
    redis.call('HSET', lock, owner .. ':kept', '1')
    redis.call('HDEL', lock, owner)
  else
    redis.call('DEL', lock)
  end
elseif held then
  local now = millis()
  local expiry, permit = parse_share(value)
  held = expiry > now
  redis.call('HDEL', lock, owner)
  -- The release of an acquire that arrived late must not cut short what the first release has kept.
  redis.call('HSETNX', lock, owner .. ':kept', text(held and now + keep or 0) .. ':' .. permit)
  local _, _, last = live_shares(lock, now)
  if last > 0 then
    redis.call('PEXPIRE', lock, text(last - now))
  else
    redis.call('DEL', lock)
  end
end
return {held and 1 or 0, (held or queued) and announce(ARGV[3], ARGV[4]) or 0}
