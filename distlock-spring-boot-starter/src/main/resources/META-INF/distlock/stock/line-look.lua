-- KEYS: segment, its buyers
-- ARGV: the buyer, or '' if the item has no limit, and the sale window
-- Reply: {the segment's units or -1 if it is gone, the buyer's count, 1 if the item is on sale}
return {redis.call('HGET', KEYS[1], 'units') or -1, ARGV[1] ~= '' and redis.call('HGET', KEYS[2], ARGV[1]) or 0,
  is_on_sale(ARGV[2]) and 1 or 0}
