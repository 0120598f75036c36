-- Reads the record at KEYS[1], for the script that follows.
local kind = redis.call('TYPE', KEYS[1]).ok
local record = (kind == 'hash' or kind == 'none')
  and redis.call('HMGET', KEYS[1], 'state', 'token', 'fingerprint', 'fingerprint2', 'result', 'fields') or {}
local state, token = (string.gsub(record[1] or '', '^v2_', '')), record[2] or ''
-- Each state, and whether the record has what that state needs.
local whole = {running = record[2], committing = record[2], done = record[5], done_without_result = true}
if kind == 'none' then
  state = 'none'
elseif not (whole[state] and record[3]) then
  state = 'damaged'
end

-- {state, token, fingerprint, fingerprint2, result, fields}
local function entry()
  -- A record of format 1 that took a dead attempt's record over can still have that attempt's fingerprint2.
  local owner, digest = string.match(record[4] or '', '^(%d+):(.*)$')
  return {state, token, record[3] or '', owner == token and digest or '', record[5] or '', record[6] or ''}
end
