-- Notes that some application has a listener that names the event of an expired cart, or asks whether one has.
-- KEYS: the note
-- ARGV: its life in ms, or 0 to ask
-- Reply: {1 if there is a note}
local left = redis.call('PTTL', KEYS[1])
if ARGV[1] ~= '0' and left < ARGV[1] / 2 then
  redis.call('DEL', KEYS[1]) -- First, since a full server refuses a script whose first write could grow memory.
  redis.call('SET', KEYS[1], 1, 'PX', ARGV[1])
end
return {redis.call('EXISTS', KEYS[1])}
