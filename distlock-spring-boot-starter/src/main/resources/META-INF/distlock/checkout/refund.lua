-- Records a refund, if its id is new and the line has enough left.
-- ARGV: id, attempt, refund id, item, quantity, the line's quantity, who has announced it or ''
local status, attempt = present(KEYS, ARGV)
local refund, total = 'refund:' .. ARGV[3], 'refunded:' .. ARGV[4]
local earlier, refunded = unpack(redis.call('HMGET', KEYS[1], refund, total))
refunded = (refunded or 0) + ARGV[5]
if status == 'CONFIRMED' and attempt == ARGV[2] and not earlier and refunded <= tonumber(ARGV[6])
    and not is_announced(KEYS, ARGV[7]) then
  change(KEYS, ARGV, refund, ARGV[5] .. ' ' .. ARGV[4], total, string.format('%.0f', refunded))
  redis.call('HDEL', KEYS[1], 'claims')
end
return redis.call('HGETALL', KEYS[1])
