-- Reads a page of what belongs to a frozen segment.
-- KEYS: the frozen segment, its buyers
-- ARGV: cursor, and a pattern of its keys or '' for its buyers
-- Reply: {the next cursor, then names and values in turn}, or {} if the segment is not frozen
if redis.call('EXISTS', KEYS[1]) == 0 then
  return {}
end
local page
if ARGV[2] == '' then
  page = redis.call('HSCAN', KEYS[2], ARGV[1], 'COUNT', 500)
  table.insert(page[2], 1, page[1])
  return page[2]
end
page = redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', 1000)
local reply = {page[1]}
for _, key in ipairs(page[2]) do
  local value = key ~= KEYS[2] and redis.call('GET', key)
  if value then
    table.insert(reply, key)
    table.insert(reply, value)
  end
end
return reply
