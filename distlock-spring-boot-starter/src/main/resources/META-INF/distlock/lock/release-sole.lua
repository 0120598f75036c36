-- As release.lua, for an EXCLUSIVE lock with no minimum hold. Its hash has no other field, and so goes with this one.
if redis.pcall('HDEL', KEYS[1], ARGV[1]) ~= 1 then
  return {0, 0}
end
return {1, announce(ARGV[3], ARGV[4], '0')}
