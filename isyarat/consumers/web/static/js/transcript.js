// The kiosk's written side: the sentence, the other readings of a word, the staff's reply and the alphabet.

import { $, el, fill, refresh, setText } from "./dom.js";
import { drawLetter } from "./hands.js";
import { t } from "./language.js";

const CHOICES = 4;

/** The word that touches apply to: the one that was tapped, or else the last, unless another is under way. */
export function chosenWord(visit, tappedId) {
  return visit?.words.find((word) => word.id === tappedId) ?? (visit?.spelling ? null : (visit?.words.at(-1) ?? null));
}

export const sentenceOf = (visit) =>
  visit ? [...visit.words.map((shown) => shown.word), visit.spelling].join(" ").trim() : "";

export function drawTranscript({ visit, reply, tappedId }, { onTap, onPick }) {
  const chosen = chosenWord(visit, tappedId);
  const words = (visit?.words ?? []).map((shown) =>
    el(
      "button",
      { "data-id": shown.id, "aria-pressed": String(shown === chosen), onclick: () => onTap(shown) },
      shown.word,
    ),
  );
  refresh($("sentence"), [...words, visit?.spelling && el("span.spelling", {}, visit.spelling)]);
  $("welcome").hidden = Boolean(sentenceOf(visit));
  $("sentence").hidden = !sentenceOf(visit);

  const others = chosen?.choices.filter((word) => word !== chosen.word).slice(0, CHOICES) ?? [];
  const choices = others.map((word) =>
    el("button", { "data-id": chosen.id, lang: "id", translate: "no", onclick: () => onPick(chosen, word) }, word),
  );
  refresh($("choices"), others.length ? [el("p", {}, t("Did you mean")), ...choices] : []);
  $("choices").hidden = !others.length;

  $("reply").hidden = !reply;
  setText($("reply-text"), reply?.text ?? "");
  fitText();
}

/** Text is as large as its box allows. Past the smallest size that is still large, it scrolls. */
export function fitText() {
  for (const box of [$("reply"), $("sentence")]) {
    for (let fit = 1; fit > 0.3; fit *= 0.88) {
      box.style.setProperty("--fit", fit);
      if (box.scrollHeight <= box.clientHeight + 2 && box.scrollWidth <= box.clientWidth + 2) break;
    }
  }
  $("sentence").scrollTop = $("sentence").scrollHeight;
}

export async function showAlphabet(shown) {
  $("chart").ariaPressed = shown;
  $("alphabet").hidden = !shown;
  fitText();
  if (!shown) return;
  // With no server there are no poses, and the guidance already says why.
  const poses = await fetch("/alphabet.json").then(
    (response) => (response.ok ? response.json() : {}),
    () => ({}),
  );
  const figures = Object.keys(poses).map((letter) => {
    const canvas = el("canvas", { "aria-hidden": "true" });
    drawLetter(canvas, letter, poses);
    return el("figure", { "data-letter": letter }, canvas, el("figcaption", {}, letter));
  });
  fill($("alphabet"), figures, el("p", {}, t("Use either hand. J and Z are drawn in the air.")));
}
