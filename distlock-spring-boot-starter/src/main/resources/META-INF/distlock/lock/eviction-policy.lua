-- KEYS: one that picks the server
-- Reply: {the eviction policy, or '' when memory is unlimited or the server does not tell}
local info = redis.pcall('INFO', 'memory')
if type(info) ~= 'string' or string.find(info, 'maxmemory:0\r', 1, true) then
  return {''}
end
return {string.match(info, 'maxmemory_policy:([%w-]+)') or ''}
