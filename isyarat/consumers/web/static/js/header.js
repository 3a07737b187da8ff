// The bar on top of every page but the kiosk.

import { $, el, fill, segments, setText } from "./dom.js";
import { exactClock, language, setLanguage, t } from "./language.js";
import { kept } from "./storage.js";

setLanguage(kept.get("language") ?? (navigator.language.startsWith("id") ? "id" : "en"));

const state = el("span.state", { id: "state", role: "status" }, t("Connecting"));
const time = el("span.clock");
const pages = [
  ["/", t("Market")],
  ["/operator", t("Cameras")],
  ["/docs", "API"],
];
const here = location.pathname.startsWith("/ticker/") ? "/" : location.pathname;

fill(
  $("top"),
  el("a.brand", { href: "/" }, el("img", { src: "/static/logo.svg", alt: "" }), "Isyarat"),
  el(
    "nav",
    {},
    pages.map(([href, name]) => el("a", { href, "aria-current": href === here && "page" }, name)),
  ),
  state,
  time,
  segments(
    [
      ["id", "ID"],
      ["en", "EN"],
    ],
    language,
    (chosen) => {
      kept.set("language", chosen);
      location.reload();
    },
  ),
);

const tick = () => setText(time, `${exactClock(Date.now())} WIB`);
tick();
setInterval(tick, 1000);

/** True while the page is live, false while it is not, and null on a page that has nothing to follow. */
export function showLive(live) {
  state.hidden = live === null;
  state.className = `state ${live ? "on" : "trouble"}`;
  setText(state, live ? t("Live") : t("Reconnecting"));
}
