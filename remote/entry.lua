-- One shared entry: a hash of its value (v), the position at which that was loaded (p) and its end (e), and of a lease's
-- token (l), position (q) and end (u). Ends are milliseconds by this server's clock. Each operation can be repeated.
local key, operation = KEYS[1], ARGV[1]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local fields = redis.pcall('HMGET', key, 'v', 'p', 'e', 'l', 'q', 'u')
if fields.err then
  redis.call('DEL', key)
  fields = {}
end
local position, left = tonumber(fields[2]) or 0, (tonumber(fields[3]) or 0) - now
local value = left > 0 and fields[1]
local leased, leaseLeft = tonumber(fields[5]) or 0, (tonumber(fields[6]) or 0) - now
local owner = leaseLeft > 0 and fields[4]

local function lease(token, at, length)
  redis.call('HSET', key, 'l', token, 'q', at, 'u', now + length)
  if redis.call('PTTL', key) < tonumber(length) then
    redis.call('PEXPIRE', key, length)
  end
end

if operation == 'fetch' then
  local oldestValue, declined, token, at, length, oldestLease = unpack(ARGV, 2)
  if value and position >= tonumber(oldestValue) and '=' .. string.sub(value, 1, 8) ~= declined then
    local ttl = redis.call('PTTL', key)
    return {'entry', ttl < 0 and left or math.min(left, ttl), position, value}
  elseif token == '' then
    return {}
  elseif owner and owner ~= token and leased >= tonumber(oldestLease) then
    return {'busy', leaseLeft}
  end
  lease(token, at, length)
  return {'lease'}

elseif operation == 'erase' then
  local token, at, length = unpack(ARGV, 2)
  redis.call('UNLINK', key)
  if token then
    lease(token, at, length)
  end

elseif operation == 'audit' then
  local at = tonumber(ARGV[2])
  if value and position < at or owner and leased < at then
    redis.call('UNLINK', key)
    return {'erased'}
  end

elseif owner ~= ARGV[2] then
  return {'lost'}

elseif operation == 'renew' then
  lease(owner, leased, ARGV[3])

elseif operation == 'release' then
  redis.call('HDEL', key, 'l', 'q', 'u')

elseif operation == 'withdraw' then
  redis.call('UNLINK', key)

elseif operation == 'put' then
  local at, length, new = unpack(ARGV, 3)
  -- The value is the first write, since only that is refused when Redis is out of memory.
  if type(redis.pcall('HSET', key, 'v', new, 'p', at, 'e', now + length)) == 'table' then
    redis.call('UNLINK', key)
  else
    redis.call('HDEL', key, 'l', 'q', 'u')
    redis.call('PEXPIRE', key, length)
  end
end
return {}
