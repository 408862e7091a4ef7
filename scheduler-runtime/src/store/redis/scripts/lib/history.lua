-- A commit only appends history to a list. Entries are given their ids and indexed later, off the firing path.

local MOST_AT_ONCE = 1000

-- Adds to `members` an entry's places in the index, each after `score` if there is one. Returns its trigger.
local function add_places(members, id, entry, score)
  local job, trigger, outcome = string.match(entry, '^([^\t]*)\t([^\t]*)\t([^\t]*)')
  local function add(facet)
    members[#members + 1] = score
    members[#members + 1] = facet .. '\n' .. id
  end
  add('all')
  add('trigger:' .. trigger)
  if job ~= trigger then add('job:' .. job) end
  if outcome ~= 'succeeded' then add('outcome:' .. outcome) end
  return trigger
end

-- Indexes some new entries, and returns how many more such calls the rest would take.
local function index_some()
  local entries = call('LPOP', key('history-new'), MOST_AT_ONCE)
  if not entries then return 0 end
  local last = call('HINCRBY', KEYS[1], 'history-id', #entries) - #entries
  local fields, members, triggers = {}, {}, {}
  for index, entry in ipairs(entries) do
    local id = string.format('%016d', last + index)
    fields[2 * index - 1], fields[2 * index] = id, entry
    triggers[index] = add_places(members, id, entry, '0')
  end
  batch('HSET', 'history', fields)
  batch('ZADD', 'history-index', members)
  batch('SADD', 'history-grown', triggers)
  return math.ceil(call('LLEN', key('history-new')) / MOST_AT_ONCE)
end
