-- Does a bounded share of the work on history, and says whether more is left.

local index = key('history-index')

local function oldest(facet, count)
  local ids = call('ZRANGE', index, '[' .. facet .. '\n', '(' .. facet .. '\v', 'BYLEX', 'LIMIT', 0, count)
  for position, member in ipairs(ids) do ids[position] = string.sub(member, #facet + 2) end
  return ids
end

local function delete(ids)
  local members = {}
  for position, entry in ipairs(batch('HMGET', 'history', ids)) do
    if entry then add_places(members, ids[position], entry) else members[#members + 1] = 'all\n' .. ids[position] end
  end
  batch('ZREM', 'history-index', members)
  batch('HDEL', 'history', ids)
end

local function delete_expired()
  local expired = {}
  for _, id in ipairs(oldest('all', MOST_AT_ONCE)) do
    local ended = string.match(call('HGET', key('history'), id) or '', '^[^\n]*\t([^\t\n]*)\n')
    if (tonumber(ended) or -math.huge) >= request.horizon then break end
    expired[#expired + 1] = id
  end
  delete(expired)
  return #expired == MOST_AT_ONCE
end

-- Only triggers whose history has grown are looked at, until the cap is lowered: then all are, a few at a time.
local function revisit_triggers()
  local cap, cursor = unpack(call('HMGET', KEYS[1], 'history-cap', 'history-cursor'))
  if tonumber(cap) ~= request.cap then
    call('HSET', KEYS[1], 'history-cap', digits(request.cap))
    if cap and tonumber(cap) > request.cap then cursor = 'trigger:' end
  end
  if not cursor then return false end
  for _ = 1, MOST_AT_ONCE do
    local member = call('ZRANGE', index, '(' .. cursor, '(trigger;', 'BYLEX', 'LIMIT', 0, 1)[1]
    if not member then
      call('HDEL', KEYS[1], 'history-cursor')
      return false
    end
    local trigger = string.match(member, '^trigger:(.*)\n')
    call('SADD', key('history-grown'), trigger)
    cursor = 'trigger:' .. trigger .. '\v'
  end
  call('HSET', KEYS[1], 'history-cursor', cursor)
  return true
end

local function delete_surplus()
  local surplus, unfinished = {}, {}
  for _, trigger in ipairs(call('SPOP', key('history-grown'), MOST_AT_ONCE)) do
    local facet = 'trigger:' .. trigger
    local over = call('ZLEXCOUNT', index, '[' .. facet .. '\n', '(' .. facet .. '\v') - request.cap
    local count = math.min(over, MOST_AT_ONCE - #surplus)
    for _, id in ipairs(count > 0 and oldest(facet, count) or {}) do surplus[#surplus + 1] = id end
    if count < over then unfinished[#unfinished + 1] = trigger end
  end
  delete(surplus)
  batch('SADD', 'history-grown', unfinished)
  return call('EXISTS', key('history-grown')) == 1
end

local function delete_old_counts()
  local old = {}
  for _, field in ipairs(call('HKEYS', key('activity'))) do
    if tonumber(string.match(field, '^%S*')) < request.countsHorizon then old[#old + 1] = field end
  end
  batch('HDEL', 'activity', old)
end

local unindexed, expired, unvisited, surplus = index_some() > 0, delete_expired(), revisit_triggers(), delete_surplus()
local more = unindexed or expired or unvisited or surplus
if not more then delete_old_counts() end
return reply('done', more)
