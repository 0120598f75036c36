-- Stands in for journal.lua and guard.lua when a call has rollback = false.
local api, inverses, open_journal, undo, messages, error_line, wrote = redis
