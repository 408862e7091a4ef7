-- What every script begins with. KEYS[1] is the `meta` key; ARGV is the format, the epoch and a MessagePack request.
-- A failure halfway undoes nothing, so each script checks all that it can before it writes.

local call = redis.call
local prefix = string.sub(KEYS[1], 1, -#'meta' - 1)

local function key(name)
  return prefix .. name
end

local function reply(verdict, value)
  return cmsgpack.pack({ [verdict] = value == nil or value })
end

-- Lua would write a large number with an exponent.
local function digits(number)
  return string.format('%d', number)
end

local function server_micros()
  local time = call('TIME')
  return time[1] * 1000000 + time[2]
end

-- Calls a variadic command as often as Lua's stack requires, and joins the replies that are lists.
local function batch(command, name, arguments)
  local joined, count = {}, #arguments
  for first = 1, count, 4000 do
    local part = call(command, key(name), unpack(arguments, first, math.min(first + 3999, count)))
    if type(part) == 'table' then
      if first == 1 then
        joined = part
      else
        for index = 1, #part do joined[first + index - 1] = part[index] end
      end
    end
  end
  return joined
end

local function set_of(list)
  local set = {}
  for index = 1, #list do set[list[index]] = true end
  return set
end

local function is_alive(node)
  return call('HEXISTS', key('nodes'), node) == 1 and call('SISMEMBER', key('dead'), node) == 0
end

local function read_nodes()
  local nodes = call('HKEYS', key('nodes'))
  local records, seen = batch('HMGET', 'nodes', nodes), batch('HMGET', 'seen', nodes)
  local dead = batch('SMISMEMBER', 'dead', nodes)
  for index = 1, #nodes do nodes[index] = { records[index], tonumber(seen[index]) or 0, dead[index] == 1 } end
  return nodes
end

-- The epoch names one life of the data, so that a client notices when the server has lost it.
local format, epoch = unpack(call('HMGET', KEYS[1], 'format', 'epoch'))
if format and format ~= ARGV[1] then return reply('format', format) end
if not epoch then
  epoch = digits(server_micros())
  call('HSET', KEYS[1], 'format', ARGV[1], 'epoch', epoch)
end
if epoch ~= ARGV[2] then return reply('epoch', epoch) end

local request = cmsgpack.unpack(ARGV[3])
