-- Gives up an owner's lock, and its place in the queue. Safe to repeat.
-- KEYS: lock, and the queue if the owner may be in it
-- ARGV: owner, ms to keep the lock yet, channel, whether this is a cluster
-- Reply: {1 if the owner had the lock, how many listeners were told}
local lock, owner, keep = KEYS[1], ARGV[1], ARGV[2]
local place = KEYS[2] and place_of(owner)
local queued = place and redis.call('ZREM', KEYS[2], place, place .. ':alive') > 0
local fields = redis.pcall('HMGET', lock, owner, 'mode')
local value, mode = fields[1], fields[2]
local held = value
-- What is kept goes under another name, where no late renewal finds it. HSET never comes first, since a full
-- server refuses a script whose first write could grow memory.
if value == '1' and keep == '0' then
  redis.call('DEL', lock)
elseif value == '1' then
  redis.call('PEXPIRE', lock, keep)
  redis.call('HSET', lock, owner .. ':kept', '1')
  redis.call('HDEL', lock, owner)
elseif value then
  local now = millis()
  local expiry, permit = parse_share(value)
  held = expiry > now
  redis.call('HDEL', lock, owner)
  -- The release of an acquire that arrived late must not cut short what an earlier release has kept.
  local kept = held and keep ~= '0' and redis.call('HSETNX', lock, owner .. ':kept', text(now + keep) .. ':' .. permit) == 1
  local index = mode == 'permits' and read_index(lock)
  if index and kept then
    index.due = math.min(index.due, now + keep)
  elseif index then
    free_permit(lock, index, permit)
  end
  if index and index.taken > 0 then
    write_index(lock, index)
  else
    fit_to_shares(lock, now)
  end
end
-- While other readers remain, nobody who waits can be granted.
local frees = held and (mode ~= 'readers' or keep ~= '0' or redis.call('EXISTS', lock) == 0)
return {held and 1 or 0, (frees or queued) and announce_release(ARGV[3], ARGV[4], held and mode) or 0}
