// Talking to the server: requests, and the stream of live events.

import { sleep } from "./dom.js";
import { takeToken } from "./storage.js";

export const token = takeToken("token");
const headers = token ? { Authorization: `Bearer ${token}` } : {};
// The server speaks about every ten seconds.
const SILENCE_MS = 25_000;

export const isRefusal = (error) => error.status === 401 || error.status === 403;

async function request(path, query, options) {
  const given = Object.entries(query ?? {}).filter(([, value]) => value != null && value !== "");
  const response = await fetch(`/api/v1${path}${given.length ? "?" : ""}${new URLSearchParams(given)}`, options);
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw Object.assign(new Error(problem.error ?? response.statusText), { status: response.status });
}

export async function call(method, path, query, body) {
  const options = { method, headers, body: body && JSON.stringify(body), signal: AbortSignal.timeout(SILENCE_MS) };
  return (await request(path, query, options)).json();
}

export const get = (path, query) => call("GET", path, query);

export async function getAll(path, query) {
  const items = [];
  for (let cursor = ""; cursor !== null;) {
    const page = await get(path, { ...query, cursor, limit: 1000 });
    items.push(...page.items);
    cursor = page.next;
  }
  return items;
}

/**
 * Calls `on[topic]` with each live event, for ever. `on.load` fetches the present state, once the stream is open and
 * again after a gap; events wait for it, so that none falls between the two. EventSource cannot send a token.
 */
export async function follow(query, on) {
  let lastId = null;
  let connection;
  // A browser allows six connections to a server, so a tab that is out of sight gives its own up.
  document.addEventListener("visibilitychange", () => document.hidden && connection?.abort());
  for (let failures = 0; ;) {
    while (document.hidden) {
      lastId = null;
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    }
    connection = new AbortController();
    let watchdog = setTimeout(() => connection.abort(), SILENCE_MS);
    try {
      const resume = lastId ? { "Last-Event-ID": lastId } : {};
      const response = await request("/events", query, {
        headers: { ...headers, ...resume },
        signal: connection.signal,
      });
      if (!lastId) await on.load();
      on.state(true);
      failures = 0;
      for await (const { event, id, data } of messages(response)) {
        clearTimeout(watchdog);
        watchdog = setTimeout(() => connection.abort(), SILENCE_MS);
        lastId = event === "gap" ? null : (id ?? lastId);
        if (event === "gap") break;
        if (data) on[event]?.(JSON.parse(data));
      }
    } catch (error) {
      const noSuchTicker = query.ticker && [400, 404].includes(error.status);
      if (isRefusal(error) || noSuchTicker) return on.refused(error);
    } finally {
      clearTimeout(watchdog);
      connection.abort();
    }
    if (document.hidden) continue;
    on.state(false);
    await sleep(Math.min(5000, 400 * 2 ** failures++) * (0.5 + Math.random() / 2));
  }
}

async function* messages(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done;) {
    const blocks = (rest + chunk.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      yield Object.fromEntries(block.split("\n").map((line) => /^(\w*):? ?(.*)$/s.exec(line).slice(1)));
    }
  }
}
