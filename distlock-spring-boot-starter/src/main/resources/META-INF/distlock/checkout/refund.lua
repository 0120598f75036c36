-- Records a refund, if its id is new and the line has enough left.
-- ARGV: id, attempt, refund id, item, quantity, the line's quantity, who has announced it or ''
local status, attempt = present(KEYS, ARGV)
local total = 'refunded:' .. ARGV[4]
-- Formats 1 and 2 have their refunds in the record itself.
local earlier, refunded = unpack(redis.call('HMGET', KEYS[1], 'refund:' .. ARGV[3], total))
earlier = earlier or redis.call('HGET', KEYS[3], ARGV[3])
refunded = (refunded or 0) + ARGV[5]
if status == 'CONFIRMED' and attempt == ARGV[2] and not earlier and refunded <= tonumber(ARGV[6])
    and not is_announced(KEYS, ARGV[7]) then
  change(KEYS, ARGV, total, string.format('%.0f', refunded))
  redis.call('HSET', KEYS[3], ARGV[3], ARGV[5] .. ' ' .. ARGV[4])
  redis.call('PERSIST', KEYS[3])
  redis.call('HDEL', KEYS[1], 'claims')
end
return with_refunds(KEYS, ARGV, 3, 3)
