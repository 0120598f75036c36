-- Follows shares.lua. Once many permits are taken, more fields in the lock's hash find a free one without a search:
--   index     '<issued>:<taken>'. Permits below `issued` have been handed out, and `taken` of them have a share
--   free:<n>  the others, as a stack from 1
--   due       when to look for shares that have expired, in ms
-- `index` reads as an expired share, so a search of the shares removes it. An index that is there is right.
local function read_index(lock)
  local fields = redis.call('HMGET', lock, 'index', 'due')
  if fields[1] then
    local issued, taken = parse_share(fields[1])
    return {issued = issued, taken = taken, due = tonumber(fields[2])}
  end
end

local function write_index(lock, index)
  redis.call('HSET', lock, 'index', index.issued .. ':' .. index.taken, 'due', text(index.due))
end

local function free_permit(lock, index, permit)
  index.taken = index.taken - 1
  redis.call('HSET', lock, 'free:' .. index.issued - index.taken, permit)
end

