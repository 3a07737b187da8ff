// English is the key to every text. `t("{0} stories", 3)` gives it in the page's language.

import { INDONESIAN } from "./indonesian.js";

export let language = "en";
const originals = new WeakMap();

export function t(text, ...values) {
  const said = language === "id" ? (INDONESIAN[text] ?? text) : text;
  return said.replace(/\{(\d)\}/g, (_, place) => values[place]);
}

/** Also translates what the HTML holds: elements marked `data-t`, placeholders and labels. */
export function setLanguage(chosen) {
  language = document.documentElement.lang = chosen;
  for (const node of document.querySelectorAll("[data-t], [placeholder], [aria-label]")) {
    if (!originals.has(node)) {
      const text = "t" in node.dataset && node.textContent;
      originals.set(node, { textContent: text, placeholder: node.placeholder, ariaLabel: node.ariaLabel });
    }
    for (const [property, text] of Object.entries(originals.get(node))) if (text) node[property] = t(text);
  }
}

const formats = new Map();

/** Every time on every page is in WIB, wherever the reader is. */
function inWib(time, options) {
  const key = language + JSON.stringify(options);
  if (!formats.has(key)) {
    const all = { timeZone: "Asia/Jakarta", hourCycle: "h23", ...options };
    formats.set(key, new Intl.DateTimeFormat(language === "id" ? "id-ID" : "en-GB", all));
  }
  return formats.get(key).format(new Date(time));
}

export const clock = (time) => inWib(time, { hour: "2-digit", minute: "2-digit" });
export const exactClock = (time) => inWib(time, { timeStyle: "medium" });
export const fullTime = (time) => `${inWib(time, { dateStyle: "medium", timeStyle: "short" })} WIB`;

export function day(time) {
  const thisYear = inWib(time, { year: "numeric" }) === inWib(Date.now(), { year: "numeric" });
  return inWib(time, { day: "numeric", month: "short", year: thisYear ? undefined : "2-digit" });
}

export const isToday = (time) => day(time) === day(Date.now());
export const when = (time) => (isToday(time) ? clock(time) : `${day(time)}, ${clock(time)}`);
export const percent = (share) => `${Math.round(share * 100)}%`;

export function signed(score, digits = 2) {
  const size = Math.abs(score).toFixed(digits);
  return (Number(size) === 0 ? "" : score > 0 ? "+" : "−") + (language === "id" ? size.replace(".", ",") : size);
}
