-- ARGV: seen
-- Reply: {the name of a Verdict, 0, the free units and those in carts}
local unable = refusal_to_answer(KEYS, ARGV[1])
return {unable or 'SEEN', 0, text(get(KEYS, 'free')) .. ' ' .. text(get(KEYS, 'held'))}
