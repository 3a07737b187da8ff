// The live list of headlines, with its search and filters.

import { get } from "./api.js";
import { arrange, el, fill, icon, refresh, segments, setText, throttled } from "./dom.js";
import { clock, day, fullTime, isToday, percent, t } from "./language.js";
import { LABELS, labelName, sampleTag, tickerChip, tickerPath, title } from "./parts.js";
import { star, watchlist } from "./watchlist.js";

const PAGE = matchMedia("(max-width: 800px)").matches ? 8 : 12;

const timeOf = (headline) =>
  Math.min(Date.parse(headline.published_at ?? headline.received_at), Date.parse(headline.received_at));
const newestFirst = (a, b) => b.time - a.time || (a.headline.id < b.headline.id ? 1 : -1);

/** With a `ticker`, it holds that company's headlines alone, each under the label given to the company. */
export function headlineFeed(root, ticker = null) {
  const filter = { q: "", label: "", sector: null, watched: false };
  let rows = new Map();
  let [size, hasMore, paused, missed, asked] = [PAGE, false, false, 0, 0];
  let companies = [];

  const list = el("ol", { id: "headlines" });
  const found = el("ol.rows.found", { hidden: "" });
  const empty = el("li.empty");
  const more = el("button.more", { hidden: "", onclick: () => search(size + 2 * PAGE) }, t("Show more"));
  const pauseText = el("span", {}, t("Pause"));
  const pause = el("button.toggle", { "aria-pressed": "false", onclick: togglePause }, icon("pause"), pauseText);
  const sector = el("button.toggle", { hidden: "", "aria-pressed": "true", onclick: () => showSector(null) });
  const watched = el(
    "button.toggle",
    { "aria-pressed": "false", onclick: toggleWatched },
    icon("star"),
    t("Watchlist"),
  );
  const placeholder = ticker ? t("Search these headlines") : t("Search headlines and companies");
  const input = el("input", { type: "search", maxlength: 200, placeholder, "aria-label": placeholder });
  const labels = [["", t("All")], ...LABELS.map((label) => [label, labelName(label)])];
  fill(
    root,
    el("div.card-head", {}, el("h2", {}, t("Headlines")), pause),
    el(
      "div.filters",
      {},
      el("label.search", {}, icon("search"), input),
      segments(labels, "", (label) => change({ label })),
      !ticker && watched,
      sector,
    ),
    found,
    list,
    more,
  );

  input.oninput = throttled(() => {
    change({ q: input.value.trim() });
    if (!ticker) findCompanies(filter.q).catch(() => {});
  }, 200);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, textarea")) return;
    event.preventDefault();
    input.focus();
  });
  addEventListener("watchlist", () => {
    showCompanies();
    if (filter.watched) search();
  });

  const isFiltered = () => Object.values(filter).some(Boolean);
  const change = (changes) => Object.assign(filter, changes) && search(PAGE);
  const search = (count) => load(count).catch((error) => showEmpty(t("Could not search: {0}", error.message)));
  const searchSoon = throttled(search, 1000);
  const drawSoon = throttled(draw, 50);

  function toggleWatched() {
    watched.ariaPressed = !filter.watched;
    change({ watched: !filter.watched });
  }

  function togglePause() {
    [paused, missed] = [!paused, 0];
    pause.ariaPressed = paused;
    setText(pauseText, paused ? t("Paused") : t("Pause"));
    if (!paused) search();
  }

  function showSector(name) {
    sector.hidden = !name;
    fill(sector, name, icon("close"));
    change({ sector: name });
  }

  function showEmpty(text) {
    setText(empty, text);
    arrange(list, [empty]);
  }

  async function findCompanies(q) {
    const page = q.length > 1 ? await get("/tickers", { q, limit: 200 }) : { items: [] };
    const rank = (one) => 4 * (one.ticker === q.toUpperCase()) + Object.keys(one.signals).length;
    if (q === filter.q) companies = page.items.sort((a, b) => rank(b) - rank(a)).slice(0, 3);
    showCompanies();
  }

  function showCompanies() {
    found.hidden = !companies.length;
    const link = (one) => el("a.name", { href: tickerPath(one.ticker) }, one.ticker, el("small", {}, one.name));
    refresh(
      found,
      companies.map((one) => el("li", {}, star(one.ticker), link(one), el("span.quiet", {}, one.sector))),
    );
  }

  async function load(count = size) {
    size = Math.min(count, 1000);
    const turn = ++asked;
    const before = new Set(rows.keys());
    const tickers = ticker ?? (filter.watched ? watchlist.listed.join() : null);
    const query = { q: filter.q, label: filter.label, sector: filter.sector, ticker: tickers, limit: size };
    const page = tickers === "" ? { items: [] } : await get("/headlines", query);
    if (turn !== asked) return;
    const arrivedMeanwhile = [...rows].filter(([id]) => !before.has(id));
    rows = new Map([
      ...page.items.map((one) => [one.id, rows.get(one.id) ?? { headline: one, time: timeOf(one) }]),
      ...arrivedMeanwhile,
    ]);
    hasMore = Boolean(page.next);
    draw();
  }

  function add(headline) {
    if (paused) return setText(pauseText, isFiltered() ? t("Paused") : t("Paused, {0} new", ++missed));
    // The server alone knows what a filter lets through.
    if (isFiltered()) return searchSoon();
    if (!rows.has(headline.id)) rows.set(headline.id, { headline, time: timeOf(headline), fresh: true });
    drawSoon();
  }

  function draw() {
    const shown = [...rows.values()].sort(newestFirst).slice(0, size);
    hasMore ||= rows.size > size;
    more.hidden = !hasMore || size >= 1000;
    rows = new Map(shown.map((row) => [row.headline.id, row]));
    if (!shown.length)
      return showEmpty(
        isFiltered() ? t("No headline matches.") : t("No headlines yet. They appear here as they arrive."),
      );
    for (const row of shown) {
      // After midnight a row gains its date.
      if (row.today !== isToday(row.time))
        Object.assign(row, { today: isToday(row.time), node: item(row), fresh: false });
    }
    arrange(
      list,
      shown.map((row) => row.node),
    );
  }

  function item({ headline, time, fresh }) {
    const own = headline.tickers.find((mention) => mention.ticker === ticker);
    const label = own?.label ?? headline.label;
    const sure =
      label === headline.label ? t("{0} sure", percent(headline.probabilities[label])) : t("for {0}", ticker);
    const source =
      headline.source && !(headline.sample && headline.source === "Sample") && el("span.quiet", {}, headline.source);
    return el(
      `li.headline${fresh ? ".fresh" : ""}`,
      { onanimationend: (event) => event.target.classList.remove("fresh") },
      el(
        "time",
        { datetime: new Date(time).toISOString(), title: fullTime(time) },
        clock(time),
        !isToday(time) && el("small", {}, day(time)),
      ),
      title(headline),
      el("div.label", {}, el(`span.mark.${label}`, {}, labelName(label)), el("span.quiet", {}, sure)),
      el("div.about", {}, headline.tickers.map(tickerChip), sampleTag(headline), source),
    );
  }

  return { load, add, showSector };
}
