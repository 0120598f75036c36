-- Closes a script whose calls may share one run. The function `call` is the script for one of them.
-- KEYS: those of each call in turn
-- ARGV: those of each call in turn, then the number of calls
-- Reply: that of a lone call, or else for each call its reply or the text of its error
local count = tonumber(table.remove(ARGV))
if count == 1 then
  return call(KEYS, ARGV)
end
local all_keys, all_args, pcall = KEYS, ARGV, pcall
local key_count, arg_count, keys, args, replies = #KEYS / count, #ARGV / count, {}, {}, {}
for place = 0, count - 1 do
  for i = 1, key_count do
    keys[i] = all_keys[place * key_count + i]
  end
  for i = 1, arg_count do
    args[i] = all_args[place * arg_count + i]
  end
  local ran, reply = pcall(call, keys, args)
  replies[place + 1] = ran and reply or tostring(type(reply) == 'table' and reply.err or reply)
end
return replies
