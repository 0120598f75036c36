-- KEYS: an order's record, or the mark that an order with a buyer has its id
-- Reply: {1} if it is there and not cancelled, or else {0}
return {string.find(redis.call('GET', KEYS[1]) or '-', '^%d') and 1 or 0}
