-- One use of the store, atomically. KEYS are three lists of names, each sorted by last use, then the entries' names.
-- ARGV is the action and its arguments.
local ordinary, statistics, lasting, name = unpack(KEYS, 1, 4)
local action, time = ARGV[1], redis.call('TIME')
local now = time[1] + time[2] / 1e6

local DAY = 86400
local LIFE = 37 * DAY -- limit. The same for all, so that a server which has to evict takes the least recently used.
local ORDINARY_LIFE = 7 * DAY -- limit
local FULL = 0.8 -- guess: from this share of maxmemory on we make room, before the server does so by sampling
local STATISTICS_SHARE, LASTING_SHARE = 0.125, 0.25 -- guesses: so much of a full server is theirs
local KEY_SIZE = 250 -- guess: the bytes that an entry takes besides its value
local SAMPLE = 100 -- guess: entries whose sizes stand for the rest

local function use(key, entry)
  local list = entry:sub(1, 1) == 'o' and ordinary or key:find('^extractor:v1:event:') and statistics or lasting
  redis.call('EXPIRE', key, LIFE)
  redis.call('ZADD', list, now, key)
  redis.call('EXPIRE', list, LIFE + DAY)
end

local function evict(list, key)
  redis.call('ZREM', list, key)
  redis.call('DEL', key)
end

-- Evicts the oldest of a list until `owed` bytes are freed or only `spared` would be left. Returns what is still owed.
local function shrink(list, owed, spared)
  if owed <= 0 then return owed end
  local newest, held = redis.call('ZRANGE', list, -SAMPLE, -1), 0
  for _, key in ipairs(newest) do held = held + redis.call('STRLEN', key) + KEY_SIZE end
  held = held * redis.call('ZCARD', list) / math.max(#newest, 1)
  while owed > 0 do
    local oldest = redis.call('ZRANGE', list, 0, 0)[1]
    local size = oldest and redis.call('STRLEN', oldest) + KEY_SIZE
    if not oldest or held - size < spared then break end
    evict(list, oldest)
    owed, held = owed - size, held - size
  end
  return owed
end

-- Frees twice what is coming and no more, since others may be what fills the server.
local function make_room(size, recent_share)
  for list, life in pairs({[ordinary] = ORDINARY_LIFE, [statistics] = LIFE, [lasting] = LIFE}) do
    for _, key in ipairs(redis.call('ZRANGEBYSCORE', list, 0, now - life, 'LIMIT', 0, SAMPLE)) do evict(list, key) end
  end
  local memory = tostring(redis.pcall('INFO', 'memory'))
  local cap, used = tonumber(memory:match('\nmaxmemory:(%d+)') or 0), tonumber(memory:match('used_memory:(%d+)') or 0)
  local owed = 2 * (size + KEY_SIZE)
  if cap == 0 or used + owed < FULL * cap then return end
  owed = shrink(statistics, owed, STATISTICS_SHARE * cap)
  owed = shrink(ordinary, owed, recent_share * cap - size)
  shrink(lasting, owed, LASTING_SHARE * cap)
end

if action == 'room' then return make_room(tonumber(ARGV[2]), tonumber(ARGV[3])) end

-- 'get' returns the entry. So does 'swap', unless the entry is ARGV[2] ('' for none): then it writes, as 'put' does.
local entry = action ~= 'put' and redis.call('GET', name) or ''
if action == 'get' or entry ~= ARGV[2] then
  if entry ~= '' then use(name, entry) end
  return entry
end
for index = 4, #KEYS do
  redis.call('SET', KEYS[index], ARGV[index - 1])
  use(KEYS[index], ARGV[index - 1])
end
return false
