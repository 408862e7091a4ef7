-- Lanes, gates and counters.

local moved_lanes, woke = {}, false

local function refresh_heads()
  for lane in pairs(moved_lanes) do
    local due = call('ZRANGE', key('lane:' .. lane), 0, 0, 'WITHSCORES')[2]
    if due then call('ZADD', key('lane-heads'), due, lane) else call('ZREM', key('lane-heads'), lane) end
  end
end

-- Formatting a number costs more than storing it, and most counts are the same few.
local numerals = setmetatable({}, {
  __index = function(known, number)
    known[number] = digits(number)
    return known[number]
  end,
})

local function read_counts(hash, names)
  local counts = batch('HMGET', hash, names)
  for index = 1, #names do counts[index] = counts[index] and counts[index] + 0 or 0 end
  return counts
end

-- Adds `sign` times `changes` to `counts`, in place and in the hash, which holds no zero.
local function write_counts(hash, names, counts, changes, sign)
  local kept, kept_size, gone, gone_size = {}, 0, {}, 0
  for index = 1, #names do
    if changes[index] ~= 0 then
      local count = counts[index] + sign * changes[index]
      counts[index] = count
      if count > 0 then
        kept[kept_size + 1], kept[kept_size + 2], kept_size = names[index], numerals[count], kept_size + 2
      else
        gone[gone_size + 1], gone_size = names[index], gone_size + 1
      end
    end
  end
  batch('HSET', hash, kept)
  batch('HDEL', hash, gone)
  return counts
end

-- Takes rows from the gates where they wait, and returns the notes that say where they belong.
local function unpark(names)
  local notes = {}
  for _, text in ipairs(batch('HMGET', 'parked', names)) do
    local note = text and cjson.decode(text)
    if note and note.ticket ~= '' then
      local queue = key('waiting:' .. note.gate)
      call('ZREM', queue, note.ticket)
      if call('EXISTS', queue) == 0 then call('SREM', key('crowded-gates'), note.gate) end
      notes[#notes + 1] = note
    end
  end
  batch('HDEL', 'parked', names)
  batch('ZREM', 'parked-due', names)
  return notes
end

-- Puts the first `counts[i]` rows at each of `gates` back in their lanes.
local function wake(gates, counts)
  if call('EXISTS', key('crowded-gates')) == 0 then return end
  local names = {}
  for index, crowded in ipairs(batch('SMISMEMBER', 'crowded-gates', gates)) do
    if crowded == 1 and counts[index] > 0 then
      for _, ticket in ipairs(call('ZRANGE', key('waiting:' .. gates[index]), 0, counts[index] - 1)) do
        names[#names + 1] = string.match(ticket, '\n(.*)')
      end
    end
  end
  for _, note in ipairs(unpark(names)) do
    call('ZADD', key('lane:' .. note.lane), note.due, note.member)
    moved_lanes[note.lane], woke = true, true
  end
end

-- Polling is the guarantee, so a server that forbids the channel costs only speed.
local function announce(hint)
  redis.pcall('PUBLISH', key('hints'), hint)
end
