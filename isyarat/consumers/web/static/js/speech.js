// Saying the sentence aloud. The visitor may not hear it, so each outcome is also shown.

import { t } from "./language.js";

// Asking once starts a browser's loading of its voices.
window.speechSynthesis?.getVoices();

export function speak(text, tell) {
  const mute = () => tell(t("This device cannot speak. Please show the screen."));
  const voices = window.speechSynthesis?.getVoices();
  // Some voices work by sending the text to their maker, and what a visitor spells is private.
  const local = voices?.filter((voice) => voice.localService);
  if (!voices || (voices.length && !local.length)) return mute();
  // Capitals would be spelled out letter by letter.
  const utterance = new SpeechSynthesisUtterance(text.toLowerCase());
  utterance.lang = "id-ID";
  const [voice] = [/^(id|in)([-_]|$)/, /^ms([-_]|$)/, /./].flatMap((tongue) =>
    local.filter((one) => tongue.test(one.lang)),
  );
  if (voice) utterance.voice = voice;
  utterance.onstart = () => tell(t("Speaking…"));
  utterance.onend = () => tell(t("It has been spoken."));
  utterance.onerror = (event) => ["canceled", "interrupted"].includes(event.error) || mute();
  speechSynthesis.cancel();
  speechSynthesis.speak(utterance);
}
