-- Marks a node as seen, and reports on the cluster. The request has a time only under a test clock.

if not is_alive(request.node) then return reply('dead') end
local now = request.now or math.floor(server_micros() / 1000)
call('HSET', key('seen'), request.node, digits(now))
local fences = call('SMEMBERS', key('runs-of:' .. request.node))
return reply('done', { now, read_nodes(), fences, call('HGETALL', key('interrupts')) })
