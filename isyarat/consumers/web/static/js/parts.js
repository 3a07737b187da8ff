// The small pieces that the market's pages share.

import { el } from "./dom.js";
import { signed, t } from "./language.js";

export const LABELS = ["positive", "neutral", "negative"];
const UNITS = {
  s: ["Past second", "Past {0} seconds"],
  m: ["Past minute", "Past {0} minutes"],
  h: ["Past hour", "Past {0} hours"],
  d: ["Past day", "Past {0} days"],
  w: ["Past week", "Past {0} weeks"],
};

export const labelName = (label) =>
  ({ positive: t("Positive"), neutral: t("Neutral"), negative: t("Negative") })[label];
export const windowName = (name) => t(UNITS[name.at(-1)][parseInt(name) === 1 ? 0 : 1], parseInt(name));
export const total = (counts) => counts.positive + counts.neutral + counts.negative;
export const stories = (count) => (count === 1 ? t("1 story") : t("{0} stories", count));
export const toneOf = (score) => (score >= 0.05 ? "positive" : score <= -0.05 ? "negative" : "neutral");
export const sampleTag = (item) => Boolean(item?.sample) && el("span.sample", {}, t("Sample"));
export const tickerPath = (ticker) => `/ticker/${encodeURIComponent(ticker)}`;
export const scoreMark = (score) => el(`span.mark.number.${toneOf(score)}`, {}, signed(score));

export function tickerChip({ ticker, label }) {
  const about = { title: `${ticker}: ${labelName(label)}`, "aria-label": `${ticker}: ${labelName(label)}` };
  // An alert may be about a sector or the whole market, which have no page.
  const hasPage = /^[A-Z0-9]+$/.test(ticker) && ticker !== "MARKET";
  return el(`${hasPage ? "a" : "span"}.mark.chip.${label}`, { ...about, href: hasPage && tickerPath(ticker) }, ticker);
}

/** Only a web address becomes a link. Anything else, such as `javascript:`, leaves plain text. */
export function title({ title, url }) {
  if (!/^https?:\/\//i.test(url ?? "")) return el("span.title", { lang: "id" }, title);
  return el("a.title", { href: url, target: "_blank", rel: "noopener noreferrer", lang: "id" }, title);
}

export function majority(signal) {
  if (!signal) return el("span.mark.word.neutral", {}, t("No news"));
  return el(
    `span.mark.word.${signal.majority ?? "neutral"}`,
    {},
    signal.majority ? labelName(signal.majority) : t("Divided"),
  );
}

export function tally({ counts }) {
  const bars = LABELS.filter((label) => counts[label]).map((label) =>
    el(`span.${label}`, { style: { flex: counts[label] } }),
  );
  const marks = LABELS.map((label) =>
    el(`span.mark.${label}`, {}, `${counts[label]} ${labelName(label).toLowerCase()}`),
  );
  return el("div.tally", {}, el("div.split", {}, bars), el("div.spread", {}, marks));
}
