-- Closes a script whose calls may share one run. The function `call` is the script for one of them, and
-- `finish`, if it is set, follows several.
-- KEYS and ARGV: a lone call's, then ''. Several calls send each place in turn, with one value if they agree on it and
--                else with one for each. Then come their number and a shape, which has a letter for each place: k or a
--                for a key or argument that they agree on, and K or A for one that differs.
-- Reply: that of a lone call, or else for each call its reply or its error as a status
local shape = table.remove(ARGV)
if shape == '' then
  return call(KEYS, ARGV)
end
local count, pcall = tonumber(table.remove(ARGV)), pcall
local keys, args, differing, replies = {}, {}, {}, {}
local to, from, at = keys, KEYS, 0
for letter in string.gmatch(shape, '.') do
  if to == keys and string.lower(letter) == 'a' then
    to, from, at = args, ARGV, 0
  end
  table.insert(to, from[at + 1])
  if letter == 'K' or letter == 'A' then
    table.insert(differing, {to, #to, from, at})
    at = at + count - 1
  end
  at = at + 1
end
for i = 1, count do
  for j = 1, #differing do
    local place = differing[j]
    place[1][place[2]] = place[3][place[4] + i]
  end
  local ran, reply = pcall(call, keys, args)
  replies[i] = ran and reply or {ok = tostring(type(reply) == 'table' and reply.err or reply)}
end
if finish then
  finish()
end
return replies
