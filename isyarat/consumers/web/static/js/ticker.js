// One company's page.

import { showLive } from "./header.js";
import { alertList } from "./alerts.js";
import { follow, get, isRefusal, token } from "./api.js";
import { moodChart } from "./chart.js";
import { $, el, refresh, throttled } from "./dom.js";
import { headlineFeed } from "./feed.js";
import { showGate, showInstead } from "./gate.js";
import { signed, t } from "./language.js";
import { Votes, majority, sampleTag, star, tally, windowName } from "./parts.js";

const ticker = location.pathname.split("/")[2].toUpperCase().replace(/\.JK$/, "");
const votes = new Votes();
const feed = headlineFeed($("feed"), ticker);
const alerts = alertList($("alerts"), ticker);
const chart = moodChart($("chart"), ticker);
let company = null;
let windows = [];

async function load() {
  const [market, found] = await Promise.all([
    get("/market"),
    get(`/tickers/${ticker}`),
    feed.load(),
    alerts.load(),
    chart.load(),
  ]);
  [company, windows] = [found, market.windows];
  votes.reset(Object.values(company.signals), market.now);
  document.title = `${company.ticker} · ${company.name} · Isyarat`;
  draw();
}

function draw() {
  if (!company) return;
  const name = el("div", {}, company.name, el("p.quiet", {}, company.sector));
  refresh($("company"), [el("h1", {}, company.ticker), name, star(company.ticker, true)]);
  refresh(
    $("votes"),
    windows.map((period) => {
      const signal = votes.get(ticker, period);
      return el(
        "div",
        {},
        el("div.spread", {}, el("span.quiet", {}, windowName(period)), sampleTag(signal)),
        el(
          "div.spread",
          {},
          majority(signal),
          signal && el("b.number", { title: t("Mean score") }, signed(signal.mean_score)),
        ),
        signal && tally(signal),
      );
    }),
  );
}

const drawSoon = throttled(draw, 300);
addEventListener("watchlist", draw);
setInterval(drawSoon, 15_000);

follow(
  { ticker },
  {
    load,
    state: showLive,
    refused(error) {
      company = null;
      showLive(null);
      if (isRefusal(error)) showGate("isyarat link market", token);
      else showInstead(t("No company has that ticker"), el("a", { href: "/" }, t("Search on the market board")));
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
