-- Writes one batch of results and the offsets that it reaches, all or nothing. Writing an event again changes nothing.
-- ARGV[1] is the job as JSON. Then come five values for each event: topic, broker time, offset, event time, JSON.
local job = cjson.decode(ARGV[1])
-- The keys' names come from keys.py.
local keys = job.keys

-- If Redis has lost writes, it is behind the writer, which must go back.
local fields, stored = redis.call('HGETALL', keys.offsets), {}
for i = 1, #fields, 2 do stored[fields[i]] = tonumber(fields[i + 1]) end
for partition, offset in pairs(job.from) do
  if (stored[partition] or 0) < offset then return 0 end
end

local function whole(number) return string.format('%.0f', number) end

local now_ms = tonumber(redis.call('TIME')[1]) * 1000
local signs_since, sign_ms = whole(now_ms - job.sign_ms), whole(job.sign_ms)

-- An entry's id comes from its record, so a rebuilt stream has the same ids and a reader's cursor still holds.
local ends = {}
local function announce(topic, at, offset, ...)
  local key = keys.stream[topic]
  if not ends[key] then
    local last = redis.call('XREVRANGE', key, '+', '-', 'COUNT', 1)[1]
    local ms, sequence = string.match(last and last[1] or '0-0', '(%d+)-(%d+)')
    ends[key] = {tonumber(ms), tonumber(sequence)}
  end
  local last = ends[key]
  if at <= last[1] then at, offset = last[1], math.max(offset, last[2] + 1) end
  ends[key] = {at, offset}
  redis.call('XADD', key, whole(at) .. '-' .. whole(offset), ...)
end

-- Adds to a sorted set, and drops its lowest beyond the limit. False if the newcomer was itself too old to stay.
local function admit(key, score, member, limit, drop)
  redis.call('ZADD', key, score, member)
  local stays = true
  for _ = 1, redis.call('ZCARD', key) - limit do
    local lowest = redis.call('ZPOPMIN', key)
    drop(lowest[1], lowest[2])
    if lowest[1] == member then stays = false end
  end
  return stays
end

local function tally(subject, hour, verdict, change)
  local key = keys.mood .. subject
  for field, amount in pairs({[verdict.label] = 1, score = math.floor(verdict.score * 10000 + 0.5)}) do
    field = hour .. ':' .. field
    if redis.call('HINCRBY', key, field, whole(amount * change + 0)) == 0 then redis.call('HDEL', key, field) end
  end
end

local function index(headline, time, change)
  local hour = whole(math.floor(time / 3600000) * 3600000)
  if not headline.off_topic then tally('MARKET', hour, headline, change) end
  for _, mention in ipairs(headline.tickers) do
    if not headline.off_topic then tally(mention.ticker, hour, mention, change) end
    local key = keys.by_ticker .. mention.ticker
    if change > 0 then redis.call('ZADD', key, time, headline.id) else redis.call('ZREM', key, headline.id) end
  end
end

local write, expiring = {}, {}

function write.sentiment(event, time, json, at, offset)
  if redis.call('HSETNX', keys.events.sentiment, event.id, json) == 0 then return end
  index(event, time, 1)
  local stays = admit(keys.by_time.sentiment, time, event.id, job.max_headlines, function(id, its_time)
    index(cjson.decode(redis.call('HGET', keys.events.sentiment, id)), its_time, -1)
    redis.call('HDEL', keys.events.sentiment, id)
  end)
  if stays then announce('sentiment', at, offset, 'event', json) end
end

function write.signals(event, _, json, at, offset)
  local field = event.ticker .. '|' .. event.window
  if tonumber(redis.call('ZSCORE', keys.revisions, field) or -1) >= event.revision then return end
  redis.call('HSET', keys.events.signals, field, json)
  local stays = admit(keys.revisions, whole(event.revision), field, job.max_signals, function(lowest)
    redis.call('HDEL', keys.events.signals, lowest)
  end)
  if stays then announce('signals', at, offset, 'event', json) end
end

-- Alerts, and any public topic with no function of its own above: the newest events, by id and by time.
for _, topic in ipairs(job.public) do
  write[topic] = write[topic] or function(event, time, json, at, offset)
    if redis.call('HSETNX', keys.events[topic], event.id, json) == 0 then return end
    local stays = admit(keys.by_time[topic], time, event.id, job.max_alerts, function(id)
      redis.call('HDEL', keys.events[topic], id)
    end)
    if stays then announce(topic, at, offset, 'event', json) end
  end
end

-- What a visitor spelled stands only under its own key, which expires. A trimmed stream can keep an entry's bytes.
function write.signs(event, time, json, at, offset)
  if tonumber(time) <= now_ms - job.sign_ms then return end
  if not redis.call('SET', keys.sign .. event.id, json, 'NX', 'PXAT', whole(time + job.sign_ms)) then return end
  local history = keys.history .. event.camera
  local stays = admit(history, time, string.format('%016.0f:', offset) .. event.id, job.max_signs, function(member)
    redis.call('DEL', keys.sign .. string.sub(member, 18))
  end)
  if not stays then return end
  announce('signs', at, offset, 'camera', event.camera, 'id', event.id)
  redis.call('ZADD', keys.cameras, 'GT', time, event.camera)
  expiring[history], expiring[keys.cameras] = true, true
end

for i = 2, #ARGV, 5 do
  local json = ARGV[i + 4]
  write[ARGV[i]](cjson.decode(json), ARGV[i + 3], json, tonumber(ARGV[i + 1]), tonumber(ARGV[i + 2]))
end
for key in pairs(ends) do redis.call('XTRIM', key, 'MAXLEN', job.max_stream) end
for key in pairs(expiring) do
  redis.call('ZREMRANGEBYSCORE', key, '-inf', signs_since)
  redis.call('PEXPIRE', key, sign_ms)
end
if next(expiring) then redis.call('PEXPIRE', keys.stream.signs, sign_ms) end
for partition, offset in pairs(job.to) do
  redis.call('HSET', keys.offsets, partition, whole(offset))
  redis.call('HSET', keys.clocks, partition, whole(job.clocks[partition]))
end
-- Also written when idle: Redis replaces its snapshot on disk only after a change, and expired signs must leave it.
redis.call('HSET', keys.meta, 'layout', job.layout, 'written_at', whole(now_ms))
return 1
