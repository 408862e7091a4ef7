-- Begins a transaction, and returns the server's clock. A reshape keeps new edits out while it waits for the old.

local purpose = request.by.purpose
if purpose == 'edit' or purpose == 'reshape' then
  for owner, other in pairs(others) do
    if other.purpose == 'reshape' then return reply('wait', owner) end
  end
  hold_on(0)
  for owner, other in pairs(others) do
    if purpose == 'reshape' and other.purpose == 'edit' then return reply('wait', owner) end
  end
end
return reply('done', micros)
