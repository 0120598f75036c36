-- Stands in for journal.lua and guard.lua when a call has rollback = false.
local api, held, error_line, halted, repl = redis

