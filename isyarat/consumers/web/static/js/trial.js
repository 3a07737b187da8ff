// The board's box for trying a headline.

import { call } from "./api.js";
import { $, el, fill } from "./dom.js";
import { percent, t } from "./language.js";
import { LABELS, labelName, tickerChip } from "./parts.js";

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
