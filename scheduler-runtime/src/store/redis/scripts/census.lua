-- Counts jobs, triggers, runs, and the rows that are due: in lanes, parked, or in the hands of a claim.

local now = request.step
local backlog = call('ZCOUNT', key('parked-due'), '-inf', now)
for _, lane in ipairs(call('ZRANGE', key('lane-heads'), '-inf', now, 'BYSCORE')) do
  backlog = backlog + call('ZCOUNT', key('lane:' .. lane), '-inf', now)
end
for owner in pairs(others) do
  each_reservation(owner, function(_, entries) backlog = backlog + #entries / 2 end)
end
local triggers = call('HLEN', key('rows')) - (call('HGET', KEYS[1], 'parts') or 0)
return reply('done', { call('HLEN', key('jobs')), triggers, call('HLEN', key('runs')), backlog })
