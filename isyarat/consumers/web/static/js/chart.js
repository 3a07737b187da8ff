// Headlines over time: good ones as bars above the axis, bad ones below it, and their mean score as a line.

import { get } from "./api.js";
import { el, fill, segments, throttled } from "./dom.js";
import { clock, day, signed, t } from "./language.js";
import { LABELS, labelName, sampleTag, total } from "./parts.js";
import { kept } from "./storage.js";

const HOUR_S = 3600;
const RANGES = {
  "1d": { step: "1h", hours: 1, points: 24 },
  "3d": { step: "3h", hours: 3, points: 24 },
  "7d": { step: "6h", hours: 6, points: 28 },
  "30d": { step: "1d", hours: 24, points: 30 },
};
const colour = (name) => () => getComputedStyle(document.body).getPropertyValue(name);

export function moodChart(root, ticker) {
  let range = kept.get("range") in RANGES ? kept.get("range") : "3d";
  let mood = { points: [] };
  let hours = RANGES[range].hours;
  const holder = el("div.plot", { role: "img" });
  const empty = el("p.empty", { hidden: "" }, t("No headlines in this period."));
  const caption = el("p");
  const names = [
    ["1d", t("24 h")],
    ["3d", t("3 days")],
    ["7d", t("7 days")],
    ["30d", t("30 days")],
  ];
  const choose = (chosen) => {
    kept.set("range", (range = chosen));
    refresh();
  };
  fill(root, holder, el("div.legend", {}, caption, segments(names, range, choose)));

  function describe(point) {
    if (!point) {
      const marks = ["positive", "negative"].map((label) => el(`span.mark.${label}`, {}, labelName(label)));
      return fill(caption, marks, el("span.line", {}, t("Mean score")), t("Times in WIB"), sampleTag(mood));
    }
    const until = Date.parse(point.at) + hours * HOUR_S * 1000;
    fill(
      caption,
      el("b", {}, day(point.at), hours < 24 && `, ${clock(point.at)}–${clock(until)}`),
      LABELS.map((label) => el(`span.mark.${label}`, { title: labelName(label) }, point.counts[label])),
      point.mean_score !== null && el("span.line", {}, signed(point.mean_score)),
      sampleTag(mood),
    );
  }

  const plot = new uPlot(
    options(
      () => hours,
      (place) => describe(mood.points[place]),
    ),
    [[], [], [], []],
    holder,
  );
  holder.append(empty);
  new ResizeObserver(() => plot.setSize({ width: holder.clientWidth, height: holder.clientHeight })).observe(holder);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plot.redraw());
  document.fonts.ready.then(() => mood.points.length && plot.redraw());

  async function load() {
    const asked = RANGES[range];
    const found = await get("/mood", { ticker, step: asked.step, points: asked.points });
    if (asked !== RANGES[range]) return;
    [mood, hours] = [found, asked.hours];
    const column = (read) => mood.points.map(read);
    plot.setData([
      column((point) => Date.parse(point.at) / 1000 + (hours * HOUR_S) / 2),
      column((point) => point.counts.positive || null),
      column((point) => -point.counts.negative || null),
      column((point) => point.mean_score),
    ]);
    const sum = (label) => mood.points.reduce((count, point) => count + point.counts[label], 0);
    holder.ariaLabel = t("Chart of {0} positive and {1} negative headlines", sum("positive"), sum("negative"));
    empty.hidden = mood.points.some((point) => total(point.counts));
    describe(mood.points[plot.cursor.idx]);
  }

  // A failure shows in the header, and the next try mends it.
  const refresh = () => load().catch(() => {});
  setInterval(() => document.hidden || refresh(), 60_000);
  return { load, update: throttled(refresh, 3000) };
}

function options(hours, onHover) {
  const axis = {
    stroke: colour("--quiet"),
    font: '600 11px "Plus Jakarta Sans", sans-serif',
    ticks: { show: false },
    gap: 4,
  };
  const bars = (label) => ({
    scale: "count",
    fill: colour(`--${label}-fill`),
    width: 0,
    points: { show: false },
    paths: uPlot.paths.bars({ size: [0.62, 30], radius: 0.2 }),
  });
  const isMidnight = (seconds) => (seconds / HOUR_S + 7) % 24 === 0;

  function times(plot, _, from, to) {
    const most = plot.bbox.width / devicePixelRatio / 72;
    const step = ([3, 6, 12, 24, 48, 120, 240].find((each) => (to - from) / HOUR_S / each <= most) ?? 240) * HOUR_S;
    const first = Math.ceil((from + 7 * HOUR_S) / step) * step - 7 * HOUR_S;
    return Array.from({ length: Math.max(0, Math.ceil((to - first) / step)) }, (_, place) => first + place * step);
  }

  function reach(_, least, most) {
    const top = 2 * Math.ceil(Math.max(1, most ?? 0, -(least ?? 0)) / 2);
    return [-top, top];
  }

  return {
    width: 600,
    height: 200,
    padding: [10, 0, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    hooks: { setCursor: [(plot) => onHover(plot.cursor.idx)] },
    scales: {
      x: { time: false, range: (_, from, to) => [from - (hours() * HOUR_S) / 2, to + (hours() * HOUR_S) / 2] },
      count: { range: reach },
      score: { range: [-1, 1] },
    },
    series: [
      {},
      bars("positive"),
      bars("negative"),
      {
        scale: "score",
        stroke: colour("--ink"),
        width: 2,
        spanGaps: true,
        paths: uPlot.paths.spline(),
        points: { show: true, size: 5, width: 0, fill: colour("--ink") },
      },
    ],
    axes: [
      {
        ...axis,
        size: 30,
        gap: 12,
        grid: { show: false },
        splits: times,
        values: (_, all) => all.map((at) => (isMidnight(at) ? day : clock)(at * 1000)),
      },
      {
        ...axis,
        scale: "count",
        size: 32,
        grid: { stroke: colour("--line"), width: 1 },
        splits: (_, __, ___, top) => [-top, -top / 2, 0, top / 2, top],
        values: (_, all) => all.map(Math.abs),
      },
      {
        ...axis,
        scale: "score",
        side: 1,
        size: 26,
        grid: { show: false },
        splits: () => [-1, 0, 1],
        values: (_, all) => all.map((score) => signed(score, 0)),
      },
    ],
  };
}
