-- KEYS: record
-- Reply: its entry, or {} if there is no record
return state == 'none' and {} or entry()
