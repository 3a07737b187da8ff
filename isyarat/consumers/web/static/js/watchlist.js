// The shares that this browser has starred. A change is told as the window's event `watchlist`.

import { el, icon } from "./dom.js";
import { t } from "./language.js";
import { kept } from "./storage.js";

export const watchlist = {
  /** The server's companies. A share may have been starred before it left their table. */
  companies: new Map(),
  get listed() {
    return this.tickers.filter((ticker) => this.companies.has(ticker));
  },
  get tickers() {
    return kept.get("watchlist") ?? [];
  },
  set(ticker, watched) {
    const others = this.tickers.filter((other) => other !== ticker);
    kept.set("watchlist", watched ? [...others, ticker].slice(-200) : others);
    dispatchEvent(new Event("watchlist"));
  },
};
addEventListener("storage", () => dispatchEvent(new Event("watchlist")));

export function star(ticker, withText = false) {
  const watched = watchlist.tickers.includes(ticker);
  const attributes = { type: "button", "aria-pressed": String(watched), "aria-label": t("Watch {0}", ticker) };
  const onclick = () => watchlist.set(ticker, !watched);
  return el(
    "button.star",
    { ...attributes, onclick },
    icon("star"),
    withText && el("span", {}, watched ? t("Watching") : t("Watch")),
  );
}
