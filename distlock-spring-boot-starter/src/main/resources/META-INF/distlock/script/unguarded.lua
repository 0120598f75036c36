-- Stands in for journal.lua and guard.lua when a call has rollback = false.
local api, roll_back, messages, error_line = redis, nil, nil, nil
