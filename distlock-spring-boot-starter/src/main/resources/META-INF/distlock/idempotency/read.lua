-- KEYS: record
-- Reply: {state, fingerprint, result}, or {} if there is no record
local record = redis.call('HMGET', KEYS[1], 'state', 'fingerprint', 'result')
return record[1] and {record[1], record[2], record[3] or ''} or {}
