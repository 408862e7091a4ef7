-- Returns the commands that scripts use and this user may not, any of which could fail a commit halfway.

local forbidden = {}
for _, usage in ipairs({
  'EXISTS', 'GET', 'HDEL 0', 'HEXISTS 0', 'HGET 0', 'HGETALL', 'HINCRBY 0 0', 'HKEYS', 'HLEN', 'HMGET 0', 'HSET 0 0',
  'LLEN', 'LPOP', 'LRANGE 0 0', 'RPUSH 0', 'SADD 0', 'SCARD', 'SET 0', 'SISMEMBER 0', 'SMEMBERS', 'SMISMEMBER 0', 'SPOP',
  'SREM 0', 'TYPE', 'UNLINK', 'ZADD 0 0', 'ZCARD', 'ZCOUNT 0 0', 'ZLEXCOUNT - +', 'ZRANGE 0 0', 'ZREM 0',
  'ZREMRANGEBYRANK 0 0',
}) do
  local words = {}
  for word in string.gmatch(usage, '%S+') do words[#words + 1] = word end
  if not redis.acl_check_cmd(words[1], key('jobs'), unpack(words, 2)) then forbidden[#forbidden + 1] = words[1] end
end
return reply('done', forbidden)
