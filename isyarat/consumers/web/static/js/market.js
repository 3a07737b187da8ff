// What the board and a company's page share: headlines, alerts, the chart and the votes, all kept live.

import { showLive } from "./header.js";
import { alertList } from "./alerts.js";
import { follow, get, isRefusal, token } from "./api.js";
import { moodChart } from "./chart.js";
import { $, el, throttled } from "./dom.js";
import { headlineFeed } from "./feed.js";
import { showGate, showInstead } from "./gate.js";
import { t } from "./language.js";
import { tickerPath } from "./parts.js";
import { Votes } from "./votes.js";

/** `load` fetches the rest of the page and resets the votes. `draw` is called after that, and when they change. */
export function followMarket({ ticker = null, load, draw }) {
  const votes = new Votes();
  const feed = headlineFeed($("feed"), ticker);
  const alerts = alertList($("alert-card"), ticker);
  const chart = moodChart($("chart"), ticker ?? "MARKET");
  let loaded = false;

  const redraw = () => loaded && draw();
  const drawSoon = throttled(redraw, 300);
  addEventListener("watchlist", redraw);
  // Votes run out even when no news comes.
  setInterval(drawSoon, 15_000);

  follow(
    { ticker },
    {
      async load() {
        await Promise.all([load(), feed.load(), alerts.load(), chart.load()]);
        loaded = true;
        draw();
      },
      state: showLive,
      refused(error) {
        loaded = false;
        showLive(null);
        if (isRefusal(error)) showGate("isyarat link market", token);
        else showNoCompany(ticker);
      },
      sentiment(headline) {
        feed.add(headline);
        chart.update();
      },
      signals(signal) {
        votes.add(signal);
        drawSoon();
      },
      alerts: alerts.add,
    },
  );
  return { votes, feed };
}

async function showNoCompany(typed) {
  const { items } = await get("/tickers", { q: typed.replaceAll("%20", " "), limit: 3 }).catch(() => ({ items: [] }));
  showInstead(
    t("No company has that ticker"),
    items.map((one) => el("a", { href: tickerPath(one.ticker) }, `${one.ticker} · ${one.name}`)),
    el("a", { href: "/" }, t("Search on the market board")),
  );
}
