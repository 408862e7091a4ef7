-- Takes the earliest due rows out of their lanes, so that other claims see the rows behind them.

local MOST_PASSED_OVER = 10000
local lanes, limit, now = request.step.lanes, request.step.limit, request.step.now

local function due_by(time)
  local sizes, total = {}, 0
  for index, lane in ipairs(lanes) do
    sizes[index] = call('ZCOUNT', key('lane:' .. lane), '-inf', time)
    total = total + sizes[index]
  end
  return sizes, total
end

-- How many of the earliest `wanted` rows each lane holds. Bisecting on time spares reading every lane's backlog.
local function shares(wanted)
  local upper, total = due_by(now)
  if total <= wanted then return upper, total end
  if #lanes == 1 then return { wanted }, wanted end
  local low, high = tonumber(call('ZRANGE', key('lane-heads'), 0, 0, 'WITHSCORES')[2]) - 1, now
  local lower, taken = due_by(low)
  while high - low > 1 do
    local middle = math.floor((low + high) / 2)
    local sizes, count = due_by(middle)
    if count > wanted then high, upper = middle, sizes else low, lower, taken = middle, sizes, count end
  end
  for index = 1, #lanes do
    local tied = math.min(upper[index] - lower[index], wanted - taken)
    lower[index], taken = lower[index] + tied, taken + tied
  end
  return lower, wanted
end

local readers = {}
for owner, other in pairs(others) do
  if other.reads then readers[owner] = other end
end

-- Leaves out rows that another transaction has read, and those of jobs that one is waiting to write.
local function free(entries)
  if next(readers) == nil then return entries end
  local rows, jobs, held_rows, held_jobs, left = {}, {}, {}, {}, {}
  for index = 1, #entries / 2 do rows[index], jobs[index] = split_member(entries[2 * index - 1]) end
  for owner, other in pairs(readers) do
    find_members('held-rows:' .. owner, rows, held_rows)
    if other.waiting then find_members('held-jobs:' .. owner, jobs, held_jobs) end
  end
  for index = 1, #rows do
    if not held_rows[rows[index]] and not held_jobs[jobs[index]] then
      table.insert(left, entries[2 * index - 1])
      table.insert(left, entries[2 * index])
    end
  end
  return left
end

local window, found, sizes, count = limit, {}, nil, nil
repeat
  local total
  sizes, total = shares(window)
  count = 0
  for index, lane in ipairs(lanes) do
    found[index] = sizes[index] > 0 and free(call('ZRANGE', key('lane:' .. lane), 0, sizes[index] - 1, 'WITHSCORES')) or {}
    count = count + #found[index] / 2
  end
  local exhausted = total < window or window >= limit + MOST_PASSED_OVER
  window = math.min(window * 2, limit + MOST_PASSED_OVER)
until count >= limit or exhausted

for _ = limit + 1, count do
  local latest
  for _, entries in ipairs(found) do
    if #entries > 0 and (not latest or tonumber(entries[#entries]) > tonumber(latest[#latest])) then latest = entries end
  end
  table.remove(latest)
  table.remove(latest)
end

local taken = {}
for index, lane in ipairs(lanes) do
  local entries = found[index]
  if #entries > 0 then
    if #entries / 2 == sizes[index] then
      call('ZREMRANGEBYRANK', key('lane:' .. lane), 0, sizes[index] - 1)
    else
      local members = {}
      for position = 1, #entries, 2 do members[#members + 1] = entries[position] end
      batch('ZREM', 'lane:' .. lane, members)
    end
    taken[#taken + 1], moved_lanes[lane] = { lane, entries }, true
  end
end
refresh_heads()

local packed = reply('done', taken)
call('RPUSH', key('reserved:' .. token), packed)
hold_on(math.min(count, limit))
return packed
