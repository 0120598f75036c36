-- KEYS: segment, line
-- Reply: {1} if the segment exists and the line holds some of its units, or else {0}
return {redis.call('EXISTS', KEYS[1]) == 1 and string.match(redis.call('GET', KEYS[2]) or '', '^%d') and 1 or 0}
