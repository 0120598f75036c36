-- Stands in for journal.lua and guard.lua when a call has rollback = false.
local api, inverses, expiries, held, error_line, wrote = redis

