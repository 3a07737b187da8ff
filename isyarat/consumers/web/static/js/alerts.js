// The list of alerts, each with its reason and the headlines behind it.

import { get } from "./api.js";
import { arrange, el, fill, throttled } from "./dom.js";
import { fullTime, isToday, t, when } from "./language.js";
import { labelName, sampleTag, tickerChip, title } from "./parts.js";
import { reasonOf, ruleOf } from "./reasons.js";

const SHOWN = 30;

export function alertList(root, ticker = null) {
  const list = el("ol", { id: "alerts", tabindex: 0, "aria-label": t("Alerts") });
  fill(root, el("div.card-head", {}, el("h2", {}, t("Alerts"))), list);
  let rows = [];

  function draw() {
    for (const row of rows) {
      if (row.today !== isToday(row.alert.at))
        Object.assign(row, { today: isToday(row.alert.at), node: item(row), fresh: false });
    }
    const empty = el(
      "li.empty",
      {},
      t("No alerts yet. One fires when the news on a share turns, bursts or is very strong."),
    );
    arrange(list, rows.length ? rows.map((row) => row.node) : [empty]);
  }
  const drawSoon = throttled(draw, 100);
  setInterval(drawSoon, 60_000);

  return {
    async load() {
      rows = (await get("/alerts", { ticker, limit: SHOWN })).items.map((alert) => ({ alert }));
      draw();
    },
    add(alert) {
      if (rows.some((row) => row.alert.id === alert.id)) return;
      rows = [{ alert, fresh: true }, ...rows]
        .sort((a, b) => Date.parse(b.alert.at) - Date.parse(a.alert.at))
        .slice(0, SHOWN);
      drawSoon();
    },
  };
}

function item({ alert, fresh }) {
  const cite = (one) =>
    el("li", {}, el(`span.mark.${one.label}`, { role: "img", "aria-label": labelName(one.label) }), title(one));
  const reason = reasonOf(alert);
  const [first, ...others] = alert.headlines;
  const time = el("time.quiet", { datetime: alert.at, title: fullTime(alert.at) }, when(alert.at));
  return el(
    `li.alert${fresh ? ".fresh" : ""}`,
    {},
    el("div.about", {}, tickerChip(alert), el("span.quiet", {}, ruleOf(alert)), sampleTag(alert), time),
    el("p.reason", { lang: reason.lang }, reason.text),
    first && el("ol", {}, cite(first)),
    others.length > 0 &&
      el("details", {}, el("summary", {}, t("{0} more behind it", others.length)), el("ol", {}, others.map(cite))),
  );
}
