// The market board.

import { followMarket } from "./market.js";
import "./trial.js";
import { get, getAll } from "./api.js";
import { $, el, fill, refresh, segments } from "./dom.js";
import { signed, t } from "./language.js";
import { majority, sampleTag, scoreMark, stories, tally, tickerPath, toneOf, total, windowName } from "./parts.js";
import { kept } from "./storage.js";
import { star, watchlist } from "./watchlist.js";

const INDICES = ["IHSG", "IDR"];
const MOVERS = 4;

const { votes, feed } = followMarket({ load, draw });
let companies = new Map();
let period = null;

async function load() {
  const [market, signals, tickers] = await Promise.all([get("/market"), getAll("/signals"), getAll("/tickers")]);
  votes.reset(signals, market.now);
  companies = watchlist.companies = new Map(tickers.map((company) => [company.ticker, company]));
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
}

function draw() {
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
