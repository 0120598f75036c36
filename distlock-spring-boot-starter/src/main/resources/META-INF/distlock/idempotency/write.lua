-- Moves a record on, unless an attempt has completed it. Safe to repeat.
-- KEYS: record
-- ARGV: the new state or 'none', the attempt's fencing token, fingerprint2, result, fields, the record's life in ms
-- Reply: the entry of an attempt that completed it first, may have, or claimed it later, or else {}
local wanted, own = ARGV[1], ARGV[2]
local completed = state ~= 'none' and state ~= 'running' and state ~= 'committing'
-- A repeat may have copied this attempt's row from the table before that had its result.
local fills = state == 'done_without_result' and ARGV[4] .. ARGV[5] ~= '' and entry()[6] == '' and entry()[4] == ARGV[3]
if completed and token ~= own and not fills then
  return entry()
elseif wanted == 'committing' then
  -- It makes no record, since it may be a late copy whose attempt has freed the key.
  if state == 'running' and token == own then
    redis.call('HSET', KEYS[1], 'state', wanted)
  end
  return (state == 'none' or token == own) and {} or entry()
elseif state == 'committing' and (wanted == 'running' or (wanted == 'none' and token ~= own)) then
  return token == own and {} or entry()
elseif wanted == 'none' or wanted == 'running' then
  -- A late copy of this call must undo neither the attempt's own result nor a later attempt's claim.
  if completed or #token > #own or (#token == #own and token > own) then
    return token == own and {} or entry()
  elseif wanted == 'none' then
    redis.call('DEL', KEYS[1])
    return {}
  end
end
redis.call('HSET', KEYS[1], 'state', wanted, 'token', own, 'fingerprint', '', 'fingerprint2', own .. ':' .. ARGV[3],
  'result', ARGV[4], 'fields', ARGV[5])
redis.call('PEXPIRE', KEYS[1], ARGV[6])
return {}
