-- Returns due times and names that include the earliest so many rows: in lanes, parked, or in the hands of a claim.

local found = {}

local function add(_, entries)
  for index = 1, #entries, 2 do found[#found + 1] = { tonumber(entries[index + 1]), (split_member(entries[index])) } end
end

local function add_earliest(name)
  add(name, call('ZRANGE', key(name), 0, request.step - 1, 'WITHSCORES'))
end

add_earliest('parked-due')
for _, lane in ipairs(call('ZRANGE', key('lane-heads'), 0, request.step - 1)) do add_earliest('lane:' .. lane) end
for owner in pairs(others) do each_reservation(owner, add) end
return reply('done', found)
