-- Says whether another transaction is still under way, and keeps this one's lease meanwhile.

if me then hold_on(0) end
return reply('done', others[request.step] ~= nil)
