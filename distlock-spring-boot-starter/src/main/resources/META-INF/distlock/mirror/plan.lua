-- Chooses an entry's guards. It goes round them, and passes over those that another open transaction has locked.

-- The guards with their free units, the least busy first. It stops at the first that is idle and has enough.
-- `own` is a plan with the guards that the caller's transaction has locked, and what it has added to them.
local function candidates(KEYS, wanted, own, one_will_do)
  local mine, found, first = {}, {}, get(KEYS, 'turn') + 1
  for guard, added in changes(own) do
    mine[tonumber(guard)] = tonumber(added)
  end
  for turn = 0, GUARDS - 1 do
    local guard = (first + turn) % GUARDS
    local units, taken, open = unpack(redis.call('HMGET', KEYS[1], 'u' .. guard, 't' .. guard, 'n' .. guard))
    local free = math.max(0, tonumber(units or 0) - tonumber(taken or 0) + (mine[guard] or 0))
    local each = {guard = guard, free = free, busy = mine[guard] and -1 or tonumber(open or 0)}
    each.rank = each.busy * 2 * GUARDS + (free < wanted and GUARDS or 0) + turn
    if one_will_do and free >= wanted and each.busy == (own == '' and 0 or -1) then
      return {each}
    end
    table.insert(found, each)
  end
  table.sort(found, function(a, b) return a.rank < b.rank end)
  return found
end

-- Nil if the guards have too few units. Many new units are spread over up to half of the guards.
local function plan_for(KEYS, change, own)
  local parts, spread = {}, math.max(1, math.min(GUARDS / 2, math.ceil(change / 16)))
  local rest = change
  for _, each in ipairs(candidates(KEYS, math.max(0, -change), own, spread == 1)) do
    local last = #parts == spread - 1 or each.busy > 0
    local part = change < 0 and math.max(rest, -each.free) or last and rest or math.floor(change / spread)
    if part ~= 0 or change == 0 then
      table.insert(parts, each.guard .. ':' .. text(part))
      rest = rest - part
      if rest == 0 then
        redis.call('HSET', KEYS[1], 'turn', text(each.guard))
        return table.concat(parts, ',')
      end
    end
  end
end
