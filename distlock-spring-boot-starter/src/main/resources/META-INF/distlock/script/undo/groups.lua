-- A stream's consumer groups. It follows streams.lua.
local function group_info(stream, group)
  for _, fields in ipairs(call('XINFO', 'GROUPS', stream)) do
    if fields[2] == tostring(group) then
      return named(fields)
    end
  end
end

-- Journals a delivery to a consumer. `list` gives the pending entries that it may touch, or nothing if it cannot tell.
-- Returns a function that takes the entries which have become pending, or nothing if the stream was copied.
local function keep_delivery(stream, group, consumer, list)
  local known, before = pcall(group_info, stream, group)
  if known and not before then -- The command fails.
    return
  end
  local listed, pending = pcall(list, before)
  local cheap = known and listed and pending and not saved[stream] and not (held_for(stream) or {}).removes
  for _, entry in ipairs(cheap and pending or {}) do
    -- A claim drops a pending entry that is no longer in the stream, and nothing can make that pending again.
    -- Nor can a claim give an entry back to nobody, as XNACK leaves it.
    cheap = cheap and entry[2] ~= '' and not held_for(stream) and call('XRANGE', stream, entry[1], entry[1])[1]
  end
  if not cheap then
    return snapshot(stream)
  end
  return function(new)
    if group_info(stream, group).consumers > before.consumers then
      table.insert(inverses, {'XGROUP', 'DELCONSUMER', stream, group, consumer})
    end
    local read = before['entries-read']
    table.insert(inverses, {'XGROUP', 'SETID', stream, group, before['last-delivered-id'], unpack(read ~= nil and {'ENTRIESREAD', read or -1} or {})})
    for _, entry in ipairs(pending) do
      record('XCLAIM', stream, group, entry[2], 0, entry[1], 'IDLE', entry[3], 'RETRYCOUNT', entry[4], 'JUSTID')
    end
    for _, entry in ipairs(new) do
      record('XACK', stream, group, entry[1])
    end
  end
end

if command [[XREADGROUP]] then
  local at, count, plain = 5, 2 ^ 31, string.upper(key) == 'GROUP'
  while args[at] and string.upper(args[at]) ~= 'STREAMS' do
    local option = string.upper(args[at])
    count = option == 'COUNT' and (tonumber(args[at + 1]) or 0) > 0 and args[at + 1] or count
    plain, at = plain and (option == 'COUNT' or option == 'NOACK'), at + (option == 'COUNT' and 2 or 1)
  end
  if not plain or not args[at] then -- Any of its words may then be a stream's name.
    for i = 2, #args do
      if redis.pcall('TYPE', args[i]).ok == 'stream' then
        snapshot(args[i])
      end
    end
    return
  end
  local streams, undos = math.floor((#args - at) / 2), {}
  for i = at + 1, at + streams do
    local stream, from = args[i], args[i + streams]
    undos[i] = keep_delivery(stream, args[3], args[4], function(group)
      if from == '>' then -- Entries beyond the last delivered one are pending only if the group was set back.
        return not call('XPENDING', stream, args[3], '(' .. group['last-delivered-id'], '+', 1)[1] and {}
      end
      return call('XPENDING', stream, args[3], '(' .. full_id(from), '+', count, args[4])
    end)
  end
  return function(reply)
    for i = at + streams, at + 1, -1 do
      local new = {}
      for _, part in ipairs(reply or {}) do
        new = part[1] == tostring(args[i]) and args[i + streams] == '>' and not new[1] and part[2] or new
      end
      if undos[i] then
        undos[i](new)
      end
    end
  end
end

if command [[XCLAIM XAUTOCLAIM]] then
  local new = {}
  local undo = keep_delivery(key, args[3], args[4], function()
    if name == 'XAUTOCLAIM' then -- It looks at ten times as many entries as it may claim.
      local count = 100
      for i = 7, #args do
        count = string.upper(args[i]) == 'COUNT' and args[i + 1] or count
      end
      return call('XPENDING', key, args[3], args[6], '+', count * 10)
    end
    local pending = {}
    for i = 6, #args do
      local id = full_id(args[i])
      if not id then
        return string.find(args[i], '^%a') and pending
      end
      local entry = call('XPENDING', key, args[3], id, id, 1)[1]
      table.insert(entry and pending or new, entry or {id}) -- FORCE makes any entry pending.
    end
    return pending
  end)
  return undo and function()
    undo(new)
  end
end

if command [[XGROUP]] then
  local action, stream = string.upper(key), args[3]
  if (action ~= 'CREATE' and action ~= 'CREATECONSUMER') or saved[stream] or call('TYPE', stream).ok ~= 'stream' then
    return stream and snapshot(stream)
  end
  return function(created)
    if action == 'CREATE' then
      table.insert(inverses, {'XGROUP', 'DESTROY', stream, args[4]})
    elseif created == 1 then
      table.insert(inverses, {'XGROUP', 'DELCONSUMER', stream, args[4], args[5]})
    end
  end
end

