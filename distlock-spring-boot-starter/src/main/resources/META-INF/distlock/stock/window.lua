-- Opens the scripts that sell. A window is '<from> <until>' in ms, or '' for an item that is always on sale.
local function is_on_sale(window)
  if window == '' then
    return true
  end
  local time = redis.call('TIME')
  local now, from, before = time[1] * 1000 + math.floor(time[2] / 1000), string.match(window, '(%d+) (%d+)')
  return now >= tonumber(from) and now < tonumber(before)
end
