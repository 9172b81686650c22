-- The fleet's log of invalidations, in one hash so that it is evicted, moved or lost as a whole: the messages from tail to
-- head (m<position>), their bytes, the stamps of tags and loaders (s<slot>), and the floor before which nothing is trusted.
--
-- The caller says which message it has last applied. If that is gone or another, Redis has lost writes, and with them
-- perhaps the erasure of entries. Then the log begins anew, above every position there has been.
local key = KEYS[1]
local at, seen, nonce, renew, message = tonumber(ARGV[1]), unpack(ARGV, 2, 5)
local room, overhead = 2 * 1024 * 1024, 64

local function digits(position) return string.format('%.0f', position) end
local function field(position) return 'm' .. digits(position) end

local state = redis.pcall('HMGET', key, 'head', 'tail', 'bytes', 'floor', field(at))
local head, tail, bytes, floor = tonumber(state[1]), tonumber(state[2]), tonumber(state[3]), tonumber(state[4])
local before = head

-- This write changes nothing. A Redis that is out of memory lets a script go on once it has written, and one that refuses all
-- writes now fails the readers too, who would otherwise trust a log that nobody can add to.
if head then
  redis.call('HDEL', key, '')
end

if not (head and tail and bytes and floor) or renew ~= '' or at >= tail and string.sub(state[5] or '', 1, #seen) ~= seen then
  local time = redis.call('TIME')
  head = math.max(time[1] * 1e6 + time[2], at + 1e6, (head or 0) + 1e6)
  tail, floor, bytes = head, head, #nonce + overhead
  redis.call('UNLINK', key)
  redis.call('HSET', key, 'head', digits(head), 'tail', digits(tail), 'bytes', bytes, 'floor', digits(floor), field(head), nonce)
end

-- The reply is begun before the log is trimmed, so that a caller never falls behind by its own message.
local whole, reply = at < tail, {}
if not whole then
  for position = at + 1, head do
    reply[#reply + 1] = redis.call('HGET', key, field(position))
  end
end

if message ~= '' then
  head, bytes = head + 1, bytes + #message + overhead
  reply[#reply + 1] = message
  while bytes > room and tail < head do
    bytes = bytes - redis.call('HSTRLEN', key, field(tail)) - overhead
    redis.call('HDEL', key, field(tail))
    tail = tail + 1
  end
  redis.call('HSET', key, 'head', digits(head), 'tail', digits(tail), 'bytes', bytes, field(head), message)
  for i = 6, #ARGV do
    redis.call('HSET', key, 's' .. ARGV[i], digits(head))
  end
end
if head ~= before then
  redis.pcall('PUBLISH', key, digits(head))
end

if whole then
  reply = redis.call('HGETALL', key)
end
reply[#reply + 1] = whole and 'whole' or 'since'
return reply
