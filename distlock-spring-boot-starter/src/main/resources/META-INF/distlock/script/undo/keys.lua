-- Strings, expiry times, and writes to a key of any type.
if command [[DECRBY INCRBY INCR DECR INCRBYFLOAT]] then
  return keep_string(key)
end

if command [[SET SETEX PSETEX SETNX GETSET GETDEL GETEX APPEND SETRANGE PFADD SINTERSTORE SUNIONSTORE SDIFFSTORE
  ZINTERSTORE ZUNIONSTORE ZDIFFSTORE]] then
  return snapshot(key)
end

if command [[SETBIT]] then
  if (tonumber(args[3]) or math.huge) >= call('STRLEN', key) * 8 then
    return snapshot(key)
  end
  return record('SETBIT', key, args[3], call('GETBIT', key, args[3]))
end

if command [[DEL UNLINK]] then
  for i = 2, #args do
    snapshot(args[i])
  end
  return
end

if command [[RENAME RENAMENX]] then
  local target = args[3]
  snapshot(target)
  if saved[key] or held_for(key) or tostring(key) == tostring(target) then
    return snapshot(key)
  end
  keep_expiry(key)
  return function(renamed)
    if renamed ~= 0 then
      saved[target] = nil -- The value that goes back must be as it came.
      record('RENAME', target, key)
    end
  end
end

if command [[PERSIST]] then
  return keep_expiry(key)
end

if command [[EXPIRE PEXPIRE EXPIREAT PEXPIREAT]] then
  local time = (tonumber(args[3]) or 0) * (string.sub(name, 1, 1) == 'P' and 1 or 1000)
  if time - (string.sub(name, -2) == 'AT' and now() or 0) < 100 then -- So near a time may delete the key.
    return snapshot(key)
  end
  return keep_expiry(key)
end

