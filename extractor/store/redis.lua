-- One use of the store, atomically. KEYS are the list of ordinary entries and the list of statistics, each sorted by
-- last use, then the entries' names. ARGV is the action and its arguments.
local ordinary, statistics, name = KEYS[1], KEYS[2], KEYS[3]
local action, time = ARGV[1], redis.call('TIME')
local now = time[1] + time[2] / 1e6

local DAY = 86400
local LIFE = 37 * DAY -- limit. The same for all, so that a server which has to evict takes the least recently used.
local ORDINARY_LIFE = 7 * DAY -- limit
local FULL = 0.8 -- guess: from this share of maxmemory on we make room, before the server does so by sampling
local STATISTICS_SHARE, STATISTIC_SIZE = 0.125, 500 -- guesses: of a full server, and the bytes of one
local SAMPLE = 300 -- guess: entries whose sizes stand for the rest

local function use(key, entry)
  redis.call('EXPIRE', key, LIFE)
  local list = entry:sub(1, 1) == 'o' and ordinary or key:find('^extractor:v1:event:') and statistics
  if list then
    redis.call('ZADD', list, now, key)
    redis.call('EXPIRE', list, LIFE + DAY)
  end
end

local function evict(list, key)
  redis.call('ZREM', list, key)
  redis.call('DEL', key)
end

local function ordinary_bytes()
  local newest, bytes = redis.call('ZRANGE', ordinary, -SAMPLE, -1), 0
  for _, key in ipairs(newest) do bytes = bytes + redis.call('STRLEN', key) end
  return bytes * redis.call('ZCARD', ordinary) / math.max(#newest, 1)
end

-- Frees twice what is coming and no more, since others may be what fills the server.
local function make_room(size, recent_share)
  for list, life in pairs({[ordinary] = ORDINARY_LIFE, [statistics] = LIFE}) do
    for _, key in ipairs(redis.call('ZRANGEBYSCORE', list, 0, now - life, 'LIMIT', 0, SAMPLE)) do evict(list, key) end
  end
  local memory = tostring(redis.pcall('INFO', 'memory'))
  local cap, used = tonumber(memory:match('\nmaxmemory:(%d+)') or 0), tonumber(memory:match('used_memory:(%d+)') or 0)
  local owed = 2 * (size + STATISTIC_SIZE)
  if cap == 0 or used + owed < FULL * cap then return end
  while owed > 0 and redis.call('ZCARD', statistics) * STATISTIC_SIZE > STATISTICS_SHARE * cap do
    evict(statistics, redis.call('ZRANGE', statistics, 0, 0)[1])
    owed = owed - STATISTIC_SIZE
  end
  local spare = ordinary_bytes() + size - recent_share * cap
  while owed > 0 do
    local oldest = redis.call('ZRANGE', ordinary, 0, 0)[1]
    local bytes = oldest and redis.call('STRLEN', oldest)
    if not oldest or bytes > spare then return end
    evict(ordinary, oldest)
    owed, spare = owed - bytes, spare - bytes
  end
end

if action == 'room' then return make_room(tonumber(ARGV[2]), tonumber(ARGV[3])) end

-- 'get' returns the entry. So does 'swap', unless the entry is ARGV[2] ('' for none): then it writes, as 'put' does.
local entry = action ~= 'put' and redis.call('GET', name) or ''
if action == 'get' or entry ~= ARGV[2] then
  if entry ~= '' then use(name, entry) end
  return entry
end
for index = 3, #KEYS do
  redis.call('SET', KEYS[index], ARGV[index])
  use(KEYS[index], ARGV[index])
end
return false
