-- One step of building a value aside, or the last, which gives it its name.
-- KEYS: the value so far, the number of steps done, the final name.
-- ARGV: this step's number, how long the first two keys last, and then either
--   "build" and commands, each after its number of words, or
--   "rename" or "renamenx", and the deadline or 0.
-- It returns 0 if the name was taken, and else 1. A step that comes again does nothing and has the same answer.
local value, state, name = KEYS[1], KEYS[2], KEYS[3]
local step, life, action = tonumber(ARGV[1]), ARGV[2], ARGV[3]

local saved = redis.call('HMGET', state, 'done', 'answer')
local done, answer = tonumber(saved[1]) or 0, 1
if done >= step then
  return tonumber(saved[2])
elseif done ~= step - 1 or redis.call('EXISTS', value) ~= math.min(done, 1) then
  return redis.error_reply('ERR the part that was already sent is lost, to eviction, expiry or a failover')
end

if action == 'build' then
  local i = 4
  while i <= #ARGV do
    local last = i + tonumber(ARGV[i])
    local reply = redis.pcall(unpack(ARGV, i + 1, last))
    if type(reply) == 'table' and reply.err then
      redis.call('UNLINK', value)
      return redis.error_reply(reply.err .. ' (in ' .. ARGV[i + 1] .. ')')
    end
    i = last + 1
  end
  redis.call('PEXPIRE', value, life)
elseif action == 'renamenx' and redis.call('EXISTS', name) == 1 then
  answer = 0
else
  redis.call('RENAME', value, name)
  if ARGV[4] == '0' then
    redis.call('PERSIST', name)
  else
    redis.call('PEXPIREAT', name, ARGV[4])
  end
end
redis.call('HSET', state, 'done', ARGV[1], 'answer', answer)
redis.call('PEXPIRE', state, life)
return answer
