-- Transactions under way, and what they hold.
--
-- A transaction lists the jobs and rows that it has read. A claim instead takes its rows out of their lanes, and its
-- places at gates, and notes both so that they can be put back. One that has been ended cannot commit.

local LEASE_MILLIS, MILLIS_PER_RECORD, LONGEST_LEASE_MILLIS = 5000, 0.5, 30000

local micros = server_micros()
local others = {}
do
  local stored = call('HGETALL', key('transactions'))
  for index = 1, #stored, 2 do others[stored[index]] = cjson.decode(stored[index + 1]) end
end
local token = request.by.token
local me = others[token]
others[token] = nil

-- Calls `visit(lane, entries)` for what a claim took from each lane: members and due times, alternating.
local function each_reservation(owner, visit)
  for _, packed in ipairs(call('LRANGE', key('reserved:' .. owner), 0, -1)) do
    for _, taken in ipairs(cmsgpack.unpack(packed).done) do visit(taken[1], taken[2]) end
  end
end

-- The row and the job that a member of a lane names.
local function split_member(member)
  local row, job = string.match(member, '^(.-)\n(.*)')
  return row or member, job or member
end

-- The sets of rows and of jobs that a claim has reserved.
local function reserved_by(owner)
  local rows, jobs = {}, {}
  each_reservation(owner, function(_, entries)
    for index = 1, #entries, 2 do
      local row, job = split_member(entries[index])
      rows[row], jobs[job] = true, true
    end
  end)
  return rows, jobs
end

-- Adds to `found` at least those of `names` that are in the set `name`, at the cost of the smaller of the two.
local function find_members(name, names, found)
  if call('SCARD', key(name)) <= #names then
    for _, member in ipairs(call('SMEMBERS', key(name))) do found[member] = true end
  else
    for index, held in ipairs(batch('SMISMEMBER', name, names)) do
      if held == 1 then found[names[index]] = true end
    end
  end
  return found
end

local function any_in(set, names)
  if next(set) == nil then return false end
  for index = 1, #names do
    if set[names[index]] then return true end
  end
  return false
end

-- Deletes those of `jobs` whose count of uses is zero. One that a transaction has read is left for it to collect.
local function collect(jobs, uses)
  local unused = {}
  for index = 1, #jobs do
    if uses[index] <= 0 then unused[#unused + 1] = jobs[index] end
  end
  for owner, other in pairs(others) do
    local held = #unused > 0 and other.reads and find_members('held-jobs:' .. owner, unused, {}) or {}
    if any_in(held, unused) then
      local free, left = {}, {}
      for _, job in ipairs(unused) do table.insert(held[job] and left or free, job) end
      batch('SADD', 'to-collect:' .. owner, left)
      unused = free
    end
  end
  batch('HDEL', 'jobs', unused)
  batch('ZREM', 'job-keys', unused)
end

local function forget(owner)
  others[owner] = nil
  local jobs = call('SMEMBERS', key('to-collect:' .. owner))
  call('HDEL', key('transactions'), owner)
  call('UNLINK', key('held-rows:' .. owner), key('held-jobs:' .. owner), key('reserved:' .. owner),
    key('admitted:' .. owner), key('to-collect:' .. owner))
  collect(jobs, read_counts('uses', jobs))
end

local function roll_back(owner)
  each_reservation(owner, function(lane, entries)
    for index = 1, #entries, 2 do entries[index], entries[index + 1] = entries[index + 1], entries[index] end
    batch('ZADD', 'lane:' .. lane, entries)
    moved_lanes[lane], woke = true, true
  end)
  local admitted = call('GET', key('admitted:' .. owner))
  if admitted then
    local gates, places = cmsgpack.unpack(admitted)
    write_counts('gates', gates, read_counts('gates', gates), places, -1)
    wake(gates, places)
  end
  forget(owner)
end

-- Notes that this transaction is under way and holds `more` further records, sets any `flag`, and renews its lease.
local function hold_on(more, flag)
  me = me or { purpose = request.by.purpose, node = request.by.node, size = 0 }
  me.size = me.size + more
  if flag then me[flag] = true end
  me.expires = math.floor(micros / 1000 + math.min(LEASE_MILLIS + me.size * MILLIS_PER_RECORD, LONGEST_LEASE_MILLIS))
  call('HSET', key('transactions'), token, cjson.encode(me))
end

local abandoned = set_of(request.by.abandoned)
for owner, other in pairs(others) do
  if abandoned[owner] or other.expires * 1000 < micros then roll_back(owner) end
end
refresh_heads()
if woke then announce('now') end
moved_lanes, woke = {}, false

if request.by.node ~= '' and not is_alive(request.by.node) then return reply('dead') end
if request.by.holding and not me then return reply('contended') end
