-- Opens each script whose writes must reach the replicas.
-- ARGV: the last one is a number of replicas; or 'all' for those connected now; or 'known', which is 'all' on a server
--       that lets us count them.
-- Reply: the script's reply starts with replicas(), or with 0 when it has nothing to wait for. The client then sends
--        WAIT, which covers only what this connection wrote. So a script that calls replicas() must write, even when it
--        finds its work already done.
local demand = table.remove(ARGV)

local function replicas()
  if demand ~= 'all' and demand ~= 'known' then
    return tonumber(demand)
  end
  local info = redis.pcall('INFO', 'replication')
  if type(info) == 'string' then
    -- A replica that is still loading its first copy cannot acknowledge anything.
    local count, at = 0, string.find(info, 'state=online', 1, true)
    while at do
      count, at = count + 1, string.find(info, 'state=online', at + 1, true)
    end
    return count
  elseif demand == 'known' then
    return -1
  end
  error('cannot count the replicas. Allow INFO for this Redis user, or set distlock.lock.min-replicas', 0)
end

