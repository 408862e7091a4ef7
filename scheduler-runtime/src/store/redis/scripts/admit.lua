-- Takes places at gates, and hands out fences. The runs themselves are stored by the commit.

local gates, asks = request.step.gates, request.step.asks
local counts, places, verdicts, admitted = read_counts('gates', gates), {}, {}, 0
for index = 1, #gates do places[index] = 0 end

-- Each candidate is three pairs of a gate's position and its limit. Its verdict is the pair that refused it, or 0.
for candidate = 1, #asks / 6 do
  local first, verdict = 6 * candidate - 5, 0
  for pair = 0, 2 do
    local gate, limit = asks[first + 2 * pair], asks[first + 2 * pair + 1]
    if limit >= 0 and counts[gate] + places[gate] >= limit then
      verdict = pair + 1
      break
    end
  end
  if verdict == 0 then
    for pair = 0, 2 do
      local gate = asks[first + 2 * pair]
      places[gate] = places[gate] + 1
    end
    admitted = admitted + 1
  end
  verdicts[candidate] = verdict
end

-- Fences keep up with the clock, so that they still grow after the server has lost its counter.
local last = math.max(tonumber(call('HGET', KEYS[1], 'fence')) or 0, micros, request.step.lastFence)
hold_on(0)
call('HSET', KEYS[1], 'fence', digits(last + admitted))
call('SET', key('admitted:' .. token), cmsgpack.pack(gates, places))
write_counts('gates', gates, counts, places, 1)
return reply('done', { last, verdicts })
