// An alert's rule and reason in the page's language. Events give them in English.

import { language, t } from "./language.js";
import { LABELS, labelName, windowName } from "./parts.js";

// The sentences of the market's rules. A test runs every kind of rule, and fails if one has come to differ.
const FORMS = [
  "A strongly {0} headline on {1} (score {2})",
  "{0} news on {1}, which is on the watchlist (score {2})",
  "The {0} majority on {1} turned from {2} to {3}: {4} positive, {5} neutral, {6} negative",
  "{0} stories on {1} within {2}, where {3} is usual: {4} positive, {5} neutral, {6} negative",
].map((form) => [form, new RegExp(`^${form.replace(/[()]/g, "\\$&").replace(/\{\d\}/g, "([^:]{1,60}?)")}$`)]);
const KINDS = ["flip", "burst", "headline", "watchlist"];

function inIndonesian(value) {
  if (LABELS.includes(value.toLowerCase())) return labelName(value.toLowerCase()).toLowerCase();
  if (/^\d+[smhdw]$/.test(value)) return windowName(value);
  return /^[+-]?\d+\.\d+$/.test(value) ? value.replace(".", ",").replace("-", "−") : value;
}

/** The reason and the language that it is in: one of no known form stays in English. */
export function reasonOf({ reason }) {
  for (const [form, pattern] of language === "id" ? FORMS : []) {
    const found = pattern.exec(reason);
    if (found) return { lang: language, text: t(form, ...found.slice(1).map(inIndonesian)) };
  }
  return { lang: "en", text: reason };
}

/** A rule that the user has named keeps that name. */
export const ruleOf = ({ rule }) => (KINDS.includes(rule) ? t(rule) : rule);
