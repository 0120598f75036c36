-- Reads the record at KEYS[1], for the script that follows.
local kind = redis.call('TYPE', KEYS[1]).ok
local record = (kind == 'hash' or kind == 'none')
  and redis.call('HMGET', KEYS[1], 'state', 'token', 'fingerprint', 'fingerprint2', 'result', 'fields') or {}
local function plain(state)
  return (string.gsub(state, '^v2_', ''))
end
local state, token = plain(record[1] or ''), record[2] or ''
-- Each state, and whether the record has what that state needs.
local whole = {running = record[2], done = record[5], done_without_result = true}
if kind == 'none' then
  state = 'none'
elseif not (whole[state] and record[3]) then
  state = 'damaged'
end

-- {state, token, fingerprint, fingerprint2, result, fields}
local function entry()
  -- The first release leaves this field behind when it takes a dead attempt's record over.
  local owner, digest = string.match(record[4] or '', '^(%d+):(.*)$')
  return {state, token, record[3] or '', owner == token and digest or '', record[5] or '', record[6] or ''}
end
