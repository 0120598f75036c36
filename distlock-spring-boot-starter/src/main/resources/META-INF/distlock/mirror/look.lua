-- ARGV: seen, an entry's key or ''
-- Reply: {the name of a Verdict, 1 if the ledger may have the key, the free units}
local unable = refusal_to_answer(KEYS, ARGV[1])
local known = ARGV[2] ~= '' and (holds_of(KEYS, ARGV[2]).s.owner or knows(KEYS, ARGV[2]))
return {unable or 'SEEN', known and 1 or 0, text(get(KEYS, 'free'))}
