-- Moves a record on, unless an attempt has completed it. Safe to repeat.
-- KEYS: record
-- ARGV: the new state or 'none', the attempt's fencing token, fingerprint, result, the record's life in ms
-- Reply: {state, fingerprint, result} of an attempt that completed it first or claimed it later, or else {}
local state, token = ARGV[1], ARGV[2]
local record = redis.call('HMGET', KEYS[1], 'state', 'fingerprint', 'result', 'token')
if record[1] and record[1] ~= 'running' and record[4] ~= token then
  return {record[1], record[2], record[3]}
elseif state == 'none' or state == 'running' then
  -- A late copy of this call must undo neither the attempt's own result nor a later attempt's claim.
  local later = record[1] and (record[1] ~= 'running' or #record[4] > #token or (#record[4] == #token and record[4] > token))
  if later then
    return record[4] == token and {} or {record[1], record[2], record[3]}
  elseif state == 'none' then
    redis.call('DEL', KEYS[1])
    return {}
  end
end
redis.call('HSET', KEYS[1], 'state', state, 'token', token, 'fingerprint', ARGV[3], 'result', ARGV[4])
redis.call('PEXPIRE', KEYS[1], ARGV[5])
return {}
