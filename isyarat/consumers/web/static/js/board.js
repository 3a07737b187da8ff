// The market board.

import { showLive } from "./header.js";
import { alertList } from "./alerts.js";
import { call, follow, get, getAll, token } from "./api.js";
import { moodChart } from "./chart.js";
import { $, el, fill, refresh, segments, throttled } from "./dom.js";
import { headlineFeed } from "./feed.js";
import { showGate } from "./gate.js";
import { percent, signed, t } from "./language.js";
import {
  LABELS,
  Votes,
  labelName,
  majority,
  sampleTag,
  scoreMark,
  star,
  stories,
  tally,
  tickerChip,
  tickerPath,
  toneOf,
  total,
  watchlist,
  windowName,
} from "./parts.js";
import { kept } from "./storage.js";

const INDICES = ["IHSG", "IDR"];
const MOVERS = 4;

const votes = new Votes();
const feed = headlineFeed($("feed"));
const alerts = alertList($("alerts"));
const chart = moodChart($("chart"), "MARKET");
let companies = new Map();
let period = null;

async function load() {
  const [market, signals, tickers] = await Promise.all([
    get("/market"),
    getAll("/signals"),
    getAll("/tickers"),
    feed.load(),
    alerts.load(),
    chart.load(),
  ]);
  votes.reset(signals, market.now);
  companies = new Map(tickers.map((company) => [company.ticker, company]));
  fill(
    $("companies"),
    tickers.map((company) => el("option", { value: company.ticker }, company.name)),
  );
  period = [period, kept.get("window"), "1d", market.windows[0]].find((name) => market.windows.includes(name));
  const choose = (name) => {
    kept.set("window", (period = name));
    draw();
  };
  fill(
    $("windows"),
    segments(
      market.windows.map((name) => [name, windowName(name)]),
      period,
      choose,
    ),
  );
  draw();
}

function draw() {
  if (!period || !$("verdict")) return;
  drawVerdict(votes.get("MARKET", period));

  // One story, however strong, ranks below several that agree.
  const strength = (signal) => (signal.mean_score * total(signal.counts)) / (total(signal.counts) + 2);
  const ranked = votes
    .all("ticker", period)
    .filter((one) => !INDICES.includes(one.ticker))
    .sort((a, b) => strength(b) - strength(a));
  const leaning = (tone) => ranked.filter((one) => toneOf(one.mean_score) === tone);
  const movers = [...leaning("positive").slice(0, MOVERS), ...leaning("negative").slice(-MOVERS)];
  drawRows(
    "movers",
    movers.map((one) => one.ticker),
    tickerRow,
    t("No company has good or bad news in this period."),
  );

  const sectors = votes.all("sector", period).sort((a, b) => b.mean_score - a.mean_score);
  drawRows(
    "sectors",
    sectors.map((one) => one.ticker),
    sectorRow,
    t("No headlines in this period."),
  );
  drawRows(
    "watchlist",
    watchlist.tickers,
    tickerRow,
    t("Star the shares that you follow. The list stays in this browser."),
  );
}

function drawVerdict(signal) {
  const index = (ticker) => {
    const own = votes.get(ticker, period);
    const name = el("span.quiet", {}, t("{0} news", ticker === "IDR" ? "Rupiah" : ticker));
    return el("a", { href: tickerPath(ticker) }, name, own ? scoreMark(own.mean_score) : el("span.quiet", {}, "–"));
  };
  const detail = signal && `${stories(total(signal.counts))} · ${t("mean score {0}", signed(signal.mean_score))} `;
  refresh($("verdict"), [
    el("div", {}, majority(signal), el("p.quiet", {}, detail, sampleTag(signal))),
    signal ? tally(signal) : el("div.tally"),
    el("div.indices", {}, INDICES.map(index)),
  ]);
}

/** A list that is all samples says so once, in its heading. A mixed one marks each. */
function drawRows(id, subjects, row, otherwise) {
  const signals = subjects.map((subject) => votes.get(subject, period));
  const sample = signals.some(Boolean) && signals.every((signal) => !signal || signal.sample);
  const rows = subjects.map((subject, place) => row(subject, signals[place], !sample && sampleTag(signals[place])));
  fill($(id).parentNode.querySelector(".window-name"), sampleTag({ sample }), " ", windowName(period));
  refresh($(id), rows.length ? rows : [el("li.empty", {}, otherwise)]);
}

function lean(signal) {
  if (!signal) return el("span.quiet", {}, t("No news"));
  const half = Math.abs(signal.mean_score) * 50;
  const style = { width: `${half}%`, left: `${signal.mean_score < 0 ? 50 - half : 50}%` };
  return [el(`span.lean.${toneOf(signal.mean_score)}`, {}, el("span", { style })), scoreMark(signal.mean_score)];
}

function tickerRow(ticker, signal, tag) {
  const about = [signal && stories(total(signal.counts)), companies.get(ticker)?.name].filter(Boolean).join(" · ");
  return el(
    "li",
    {},
    star(ticker),
    el("a.name", { href: tickerPath(ticker), title: about }, ticker, tag, el("small", {}, about)),
    lean(signal),
  );
}

function sectorRow(sector, signal, tag) {
  const onclick = () => {
    feed.showSector(sector);
    $("feed").scrollIntoView({ behavior: "smooth" });
  };
  return el(
    "li",
    {},
    el("button.name", { onclick }, sector, el("small", {}, stories(total(signal.counts)), tag)),
    lean(signal),
  );
}

$("watch").oninput = (event) => event.target.setCustomValidity("");
$("watch").onsubmit = async (event) => {
  event.preventDefault();
  const input = event.target.elements.ticker;
  const typed = input.value.trim();
  const exact = companies.get(typed.toUpperCase().replace(/\.JK$/, ""));
  const matches = exact ? [exact] : (await get("/tickers", { q: typed, limit: 5 }).catch(() => ({ items: [] }))).items;
  if (matches.length === 1) {
    watchlist.set(matches[0].ticker, true);
    input.value = "";
  } else {
    input.setCustomValidity(
      matches.length
        ? t("Which one? {0}", matches.map((one) => one.ticker).join(", "))
        : t("No company has that name."),
    );
    input.reportValidity();
  }
};

$("trial").onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches("textarea")) return;
  event.preventDefault();
  $("trial").requestSubmit();
};
$("trial").onsubmit = async (event) => {
  event.preventDefault();
  const input = event.target.elements.title;
  input.value = input.value.trim() || input.placeholder;
  try {
    const result = await call("POST", "/classify", null, { title: input.value });
    const chance = (label) => {
      const share = result.probabilities[label];
      const bar = el("div.split", {}, el("span", { style: { width: percent(share) } }));
      return el(
        `div.chance.${label}`,
        {},
        el("span.mark", {}, labelName(label)),
        bar,
        el("span.number", {}, percent(share)),
      );
    };
    const named = result.tickers.length
      ? result.tickers.map(tickerChip)
      : el("span.quiet", {}, t("It names no listed company."));
    fill(
      $("trial-result"),
      el("div.spread", {}, el("b", {}, labelName(result.label)), el("div.about", {}, named)),
      LABELS.map(chance),
    );
  } catch (error) {
    fill($("trial-result"), el("p.error", {}, t("Could not score it: {0}", error.message)));
  }
};

const drawSoon = throttled(draw, 300);
addEventListener("watchlist", draw);
// Votes run out even when no news comes.
setInterval(drawSoon, 15_000);

follow(
  {},
  {
    load,
    state: showLive,
    refused() {
      showLive(null);
      showGate("isyarat link market", token);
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
