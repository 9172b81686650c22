-- One step of one lock. All its state is one hash, so it has one Cluster slot whatever its name is:
--
--   owner, ends, step   the lease: its token, its deadline in ms, and the number of the last step that set the deadline
--   fence               the last fencing number
--   line                who waits, oldest first, each as "token=deadline "
--   gone:TOKEN          how a recent lease ended: "done" by release, or "lost"
--   buried, forgotten   bounds of the queue of fields grave:N, each "token=deadline", that says when to forget those
--
-- A step may arrive twice, or after later ones. Step numbers and the gone: fields make that harmless.
local key, verb, token, channel = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
local step, ttl, poll, linger = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])

local time = redis.call('TIME')
local micros = time[1] * 1000000 + time[2]
local now = math.floor(micros / 1000)

local state = redis.call('HMGET', key, 'owner', 'ends', 'step', 'fence', 'line', 'forgotten', 'gone:' .. token)
local owner, ends, lastStep, fence = state[1], tonumber(state[2]) or 0, tonumber(state[3]), tonumber(state[4]) or 0
local oldLine, forgotten, gone = state[5] or '', tonumber(state[6]) or 0, state[7]
local changed = false

local function digits(n) return string.format('%.0f', n) end

-- Each burial forgets a few, so the queue shrinks after a burst and no step is slow.
local function bury(dead, how)
  redis.call('HSET', key, 'gone:' .. dead, how)
  local last = redis.call('HINCRBY', key, 'buried', 1)
  redis.call('HSET', key, 'grave:' .. digits(last), dead .. '=' .. digits(now + linger))
  for _ = 1, 4 do
    local grave = 'grave:' .. digits(forgotten + 1)
    local old, deadline = string.match(redis.call('HGET', key, grave), '(%w+)=(%d+)')
    if tonumber(deadline) > now then break end
    redis.call('HDEL', key, grave, 'gone:' .. old)
    forgotten = redis.call('HINCRBY', key, 'forgotten', 1)
  end
  if dead == token then gone = how end
  changed = true
end

-- Deleting comes first: a Redis that is out of memory lets a script go on once it has written.
local function vacate(how)
  redis.call('HDEL', key, 'owner', 'ends', 'step')
  bury(owner, how)
  owner, ends = false, 0
end

local function extend()
  if owner then redis.call('HDEL', key, 'ends') end -- as in vacate
  owner, ends, changed = token, now + ttl, true
  redis.call('HSET', key, 'owner', token, 'ends', digits(ends), 'step', digits(step), 'fence', digits(fence))
end

-- waiters returns the line without those who have stopped asking, and its first token. The caller keeps or gets a place
-- if it stays.
local function waiters(stays)
  local line, mine = {}, token .. '=' .. digits(now + 4 * poll) .. ' '
  for place, waiter, deadline in string.gmatch(oldLine, '((%w+)=(%d+) )') do
    if waiter ~= token then
      if tonumber(deadline) > now then line[#line + 1] = place end
    elseif stays then
      line[#line + 1], stays = mine, false
    end
  end
  if stays then line[#line + 1] = mine end
  return table.concat(line), line[1] and string.match(line[1], '%w+')
end

if owner and ends <= now then vacate('lost') end

local answer = 'done'
if verb == 'release' then
  if owner == token then vacate('done') elseif not gone then bury(token, 'lost') end
  answer = gone
elseif owner == token then
  if step > lastStep then extend() end
elseif gone or verb == 'renew' then
  answer = 'lost'
elseif owner or select(2, waiters(true)) ~= token then
  answer = 'held'
else
  -- The time keeps the numbers rising when the hash has expired or was lost.
  fence = math.max(fence + 1, micros)
  extend()
end

local line, first = waiters(verb == 'wait' and answer == 'held')
if line ~= oldLine then redis.call('HSET', key, 'line', line) end
if changed or line ~= oldLine then
  -- The hash stays until the time has passed its fence.
  redis.call('PEXPIRE', key, digits(math.max(ends, now, math.ceil(fence / 1000)) - now + linger))
end
if changed and first and first ~= token and ends - now < poll then
  redis.pcall('PUBLISH', channel, first) -- without the right to publish, waiters poll
end
return {answer, fence, owner and ends - now or poll}
