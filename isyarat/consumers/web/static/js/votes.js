// The signals that a page holds.

import { total } from "./parts.js";

/** The latest vote on each subject and window. One that has run out is never shown. */
export class Votes {
  #signals = new Map();
  #skew = 0;

  reset(signals, serverNow) {
    this.#skew = Date.parse(serverNow) - Date.now();
    this.#signals.clear();
    for (const signal of signals) this.add(signal);
  }

  add(signal) {
    const key = `${signal.ticker}|${signal.window}`;
    if (!(this.#signals.get(key)?.revision > signal.revision)) this.#signals.set(key, signal);
  }

  get(ticker, window) {
    const signal = this.#signals.get(`${ticker}|${window}`);
    return signal && total(signal.counts) && Date.parse(signal.expires_at) > Date.now() + this.#skew ? signal : null;
  }

  all(kind, window) {
    return [...this.#signals.values()].filter(
      (one) => one.kind === kind && one.window === window && this.get(one.ticker, window),
    );
  }
}
