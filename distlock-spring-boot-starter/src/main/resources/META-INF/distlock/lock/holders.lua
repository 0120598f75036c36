-- KEYS: lock
-- Reply: the fields of its holders
return holders_of(KEYS[1])
