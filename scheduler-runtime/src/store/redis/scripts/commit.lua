-- Checks that a transaction may commit, and then makes the writes that the client has worked out.

local step = request.step

-- Whoever has read what this one writes must end first. Claims and larger transactions are waited for, so that small
-- ones cannot starve them; the rest are rolled back.
local losers = {}
if #step.writtenJobs + #step.writtenRows > 0 then
  for owner, other in pairs(others) do
    local claims = other.purpose == 'claim' and #step.changedJobs > 0
      and any_in(select(2, reserved_by(owner)), step.changedJobs)
    local read = other.reads and (any_in(find_members('held-jobs:' .. owner, step.writtenJobs, {}), step.writtenJobs)
      or any_in(find_members('held-rows:' .. owner, step.writtenRows, {}), step.writtenRows))
    if claims or (read and other.size > (me and me.size or 0)) then
      hold_on(0, 'waiting')
      return reply('wait', owner)
    end
    losers[owner] = read or nil
  end
end

for hash, fields in pairs({ jobs = step.newJobs, rows = step.newRows }) do
  for _, value in ipairs(batch('HMGET', hash, fields)) do
    if value then return reply('contended') end
  end
end
for node, fences in pairs(step.released) do
  for _, held in ipairs(batch('SMISMEMBER', 'runs-of:' .. node, fences)) do
    if held == 0 then return reply('contended') end
  end
end
for _, write in ipairs(step.nodes) do
  local action, node, last_seen = unpack(write)
  if action == 'bury' then
    if not is_alive(node) or call('HGET', key('seen'), node) ~= last_seen then return reply('contended') end
    for owner, other in pairs(others) do losers[owner] = losers[owner] or other.node == node or nil end
  end
end

-- A key of another type would fail a write halfway.
local KINDS = { H = 'hash', Z = 'zset', S = 'set', R = 'list' }
local expected = {
  jobs = 'hash', ['job-keys'] = 'zset', uses = 'hash', gates = 'hash', parked = 'hash', ['parked-due'] = 'zset',
  ['crowded-gates'] = 'set', ['lane-heads'] = 'zset', runs = 'hash', interrupts = 'hash', nodes = 'hash', seen = 'hash',
  dead = 'set',
}
for _, write in ipairs(step.writes) do expected[write[2]] = KINDS[string.sub(write[1], 1, 1)] end
for name, kind in pairs(expected) do
  local actual = call('TYPE', key(name)).ok
  if actual ~= 'none' and actual ~= kind then
    return redis.error_reply('WRONGTYPE the key ' .. key(name) .. ' is a ' .. actual .. ', not a ' .. kind)
  end
end

for owner in pairs(losers) do roll_back(owner) end
unpark(step.unpark)
for _, write in ipairs(step.writes) do batch(write[1], write[2], write[3]) end
for _, lane in ipairs(step.lanes) do moved_lanes[lane] = true end
if step.parts ~= 0 then call('HINCRBY', KEYS[1], 'parts', step.parts) end

for _, write in ipairs(step.nodes) do
  local action, node, record = unpack(write)
  if action == 'join' then
    call('HSET', key('nodes'), node, record)
    call('HSET', key('seen'), node, digits(step.now))
    call('SREM', key('dead'), node)
  elseif action == 'describe' and call('HEXISTS', key('nodes'), node) == 1 then
    call('HSET', key('nodes'), node, record)
  elseif action == 'bury' then
    call('SADD', key('dead'), node)
  elseif action == 'remove' then
    call('HDEL', key('nodes'), node)
    call('HDEL', key('seen'), node)
    call('SREM', key('dead'), node)
  end
end

if call('EXISTS', key('interrupts')) == 1 then batch('HDEL', 'interrupts', step.ended) end
for fence, interrupt in pairs(step.interrupts) do
  if call('HEXISTS', key('runs'), fence) == 1 then call('HSET', key('interrupts'), fence, interrupt) end
end

-- A count that would overflow is not worth the commit.
for field, count in pairs(step.counts) do redis.pcall('HINCRBY', key('activity'), field, count) end

local function adjust(hash, tally)
  return write_counts(hash, tally.names, read_counts(hash, tally.names), tally.counts, 1)
end
local uses = adjust('uses', step.uses)
local to_collect = {}
for index = 1, step.collect do to_collect[index] = step.uses.names[index] end
collect(to_collect, uses)
forget(token)

write_counts('gates', step.vacated.names, read_counts('gates', step.vacated.names), step.vacated.counts, -1)
adjust('gates', step.occupied)
wake(step.vacated.names, step.vacated.counts)
-- A run may have left one of the gates that refused this claim before its rows were parked there.
local room = read_counts('gates', step.refused.names)
for index, limit in ipairs(step.refused.counts) do room[index] = limit - room[index] end
wake(step.refused.names, room)
wake(step.wake.names, step.wake.counts)
if step.wakeAtEach > 0 then
  local gates, counts = call('SMEMBERS', key('crowded-gates')), {}
  for index = 1, #gates do counts[index] = step.wakeAtEach end
  wake(gates, counts)
end
refresh_heads()

if woke or step.earliestDue ~= '' then announce((woke and 'now' or step.earliestDue) .. ' ' .. step.handle) end
return reply('done', woke)
