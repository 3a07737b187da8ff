// One company's page.

import { followMarket } from "./market.js";
import { get } from "./api.js";
import { $, el, refresh } from "./dom.js";
import { signed, t } from "./language.js";
import { majority, sampleTag, tally, windowName } from "./parts.js";
import { star } from "./watchlist.js";

const ticker = location.pathname.split("/")[2].toUpperCase().replace(/\.JK$/, "");
const { votes } = followMarket({ ticker, load, draw });
let company, windows;

async function load() {
  const [market, found] = await Promise.all([get("/market"), get(`/tickers/${ticker}`)]);
  [company, windows] = [found, market.windows];
  votes.reset(Object.values(company.signals), market.now);
  document.title = `${company.ticker} · ${company.name} · Isyarat`;
}

function draw() {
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
