-- Reads what a request selects. Unless it only looks, the transaction holds those jobs and rows from here on.

local step = request.step

local function add(list, more)
  for index = 1, #more do list[#list + 1] = more[index] end
end

local function distinct(list)
  local seen, result = {}, {}
  for _, name in ipairs(list) do
    if not seen[name] then seen[name], result[#result + 1] = true, name end
  end
  return result
end

local function between(index, low, high)
  return call('ZRANGE', key(index), '[' .. low, '(' .. high, 'BYLEX')
end

-- The names in an index of keys that a selection asks for, by name, by group or altogether.
local function select_names(index, selection)
  if selection.all then return call('ZRANGE', key(index), 0, -1) end
  local names = selection.names
  for _, group in ipairs(selection.groups) do
    add(names, between(index, group .. '/', group .. '0'))
    if group == step.defaultGroup then
      for _, name in ipairs(call('ZRANGE', key(index), 0, -1)) do
        if not string.find(name, '/', 1, true) then names[#names + 1] = name end
      end
    end
  end
  return names
end

-- Adds the names filed under any of `facets`.
local function add_filed(names, index, facets)
  local size = #facets > 0 and call('ZCARD', key(index)) or 0
  if size == 0 then return end
  if size <= #facets then
    local wanted = set_of(facets)
    for _, entry in ipairs(call('ZRANGE', key(index), 0, -1)) do
      local facet, name = string.match(entry, '^(.*)\n(.*)')
      if wanted[facet] then names[#names + 1] = name end
    end
  else
    for _, facet in ipairs(facets) do
      for _, entry in ipairs(between(index, facet .. '\n', facet .. '\v')) do
        names[#names + 1] = string.sub(entry, #facet + 2)
      end
    end
  end
end

-- The fields of a hash that exist, and their values.
local function fetch(hash, fields)
  local found, values = {}, {}
  for index, value in ipairs(batch('HMGET', hash, fields)) do
    if value then found[#found + 1], values[#values + 1] = fields[index], value end
  end
  return found, values
end

local function select_runs(selection)
  local fences = {}
  for _, node in ipairs(selection.nodes) do add(fences, call('SMEMBERS', key('runs-of:' .. node))) end
  if selection.all or #selection.jobs + #selection.triggers > 0 then
    local jobs, triggers, runs = set_of(selection.jobs), set_of(selection.triggers), call('HGETALL', key('runs'))
    for index = 1, #runs, 2 do
      local job, trigger = string.match(runs[index + 1], '^([^\t]*)\t([^\t]*)')
      if selection.all or jobs[job] or triggers[trigger] then fences[#fences + 1] = runs[index] end
    end
  end
  return distinct(fences)
end

local jobs, rows = distinct(select_names('job-keys', step.jobs)), select_names('row-names', step.rows)
for _, trigger in ipairs(step.partsOf) do add(rows, between('row-names', trigger .. '\t', trigger .. '\n')) end
add_filed(rows, 'row-facets', step.facets)
add_filed(rows, 'row-tags', step.tags)
rows = distinct(rows)
local found_rows, row_values = fetch('rows', rows)

if request.by.purpose ~= 'look' then
  local before = call('SCARD', key('held-jobs:' .. token)) + call('SCARD', key('held-rows:' .. token))
  batch('SADD', 'held-jobs:' .. token, jobs)
  batch('SADD', 'held-rows:' .. token, rows)
  batch('SADD', 'held-rows:' .. token, step.facets)
  local after = call('SCARD', key('held-jobs:' .. token)) + call('SCARD', key('held-rows:' .. token))
  hold_on(after - before, after > 0 and 'reads')
  -- New claims now pass over these rows, so this wait comes to an end.
  for owner, other in pairs(others) do
    if #found_rows > 0 and other.purpose == 'claim' and any_in(reserved_by(owner), found_rows) then
      return reply('wait', owner)
    end
  end
end

if step.calendars then
  for _, id in ipairs(call('HKEYS', key('documents'))) do
    if string.find(id, '^calendar:') then table.insert(step.documents, id) end
  end
end
local fences, runs = fetch('runs', select_runs(step.runs))
return reply('done', {
  { fetch('jobs', jobs) },
  { found_rows, row_values },
  { fetch('parked', found_rows) },
  { fences, runs },
  { fetch('interrupts', fences) },
  { fetch('documents', distinct(step.documents)) },
  step.nodes and read_nodes() or {},
})
