// What a page shows in its own place when it has no good token.

import { el, fill } from "./dom.js";
import { t } from "./language.js";
import { isToken } from "./storage.js";

export function showGate(command, hadToken) {
  const input = el("input", { required: "", autocomplete: "off", placeholder: t("Paste a link or token") });
  input.ariaLabel = input.placeholder;
  input.oninput = () => input.setCustomValidity("");
  const onsubmit = (event) => {
    event.preventDefault();
    const token = input.value.trim().split("token=").pop();
    if (isToken(token)) location.hash = `token=${token}`;
    else input.setCustomValidity(t("That is not a link or a token."));
    input.reportValidity();
  };
  const advice = t("Use a link that Isyarat printed when it started. If it printed none, run this on the server:");
  showInstead(
    hadToken ? t("This link does not open this page") : t("This page needs its own link"),
    el("p", {}, advice, " ", el("code", {}, command)),
    el("form.inline-form", { onsubmit }, input, el("button.primary", {}, t("Open"))),
  );
}

export function showInstead(title, ...content) {
  const main = document.querySelector("main");
  main.className = "";
  fill(main, el("section.card.gate", {}, el("h1", {}, title), content));
}
