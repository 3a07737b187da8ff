// The kiosk: it joins the camera, the link and the screen.

import { closeCamera, loadTrackers, openCamera, track } from "./camera.js";
import { $, fill, icon, segments, setText, sleep } from "./dom.js";
import { showGate } from "./gate.js";
import { guidance } from "./guidance.js";
import { decodeHand, drawSkeleton, encodeHand } from "./hands.js";
import { language, setLanguage, t } from "./language.js";
import { openLink } from "./link.js";
import { chosenWord, drawTranscript, fitText, sentenceOf, showAlphabet } from "./transcript.js";
import { speak } from "./speech.js";
import { takeToken } from "./storage.js";

const HOME_LANGUAGE = new URLSearchParams(location.search).get("lang") === "en" ? "en" : "id";
// The tracker loses a hand for a frame or two, and guidance should not flicker with it.
const HAND_LINGERS_MS = 500;
// A sentence outlasts a short drop of the link, but must not wait for the next visitor.
const UNLINKED_MS = 15_000;
const UNTOUCHED_MS = 120_000;

const token = takeToken("kiosk");
const state = {
  link: "opening",
  working: true,
  displaced: false,
  offline: false,
  hasCamera: false,
  camera: null,
  tracking: false,
  trackerFault: null,
  hand: null,
  unreadMs: 0,
  visit: null,
  reply: null,
  tappedId: null,
};
const times = { hand: 0, read: 0, linked: 0, used: 0 };
let link, holdMs, trackerLoading, noticeTimer, progress;
let shownLetter = null;

// The mirror: the hand, the letter that it shows, and guidance.

function showHand(hand, width, height) {
  drawSkeleton($("skeleton"), hand, width, height, { body: !state.hasCamera });
  if (!hand) return;
  if (!state.hand) times.read = performance.now();
  state.hand = hand;
  times.hand = times.used = performance.now();
}

/** The ring fills over the time that a vote takes. Only the letter's own event completes it. */
function showReading(letter) {
  if (letter === shownLetter) return;
  shownLetter = letter;
  progress?.cancel();
  $("reading").hidden = !letter;
  $("reading").classList.remove("written");
  setText($("letter"), letter ?? "");
  if (letter) progress = $("progress").animate({ strokeDashoffset: [1, 0.1] }, { duration: holdMs, fill: "forwards" });
  for (const figure of $("alphabet").children) figure.classList.toggle("now", figure.dataset.letter === letter);
}

function showWritten(letter) {
  times.read = performance.now();
  if (letter !== shownLetter) return;
  progress?.cancel();
  $("reading").classList.add("written");
}

function showGuidance() {
  const guide = guidance(state);
  if ($("guide").className !== `guide ${guide.kind}`) fill($("guide-icon"), icon(guide.icon));
  $("guide").className = `guide ${guide.kind}`;
  setText($("guide-title"), guide.title);
  setText($("guide-detail"), guide.detail);
  setText($("retry"), guide.retry ?? "");
  $("retry").hidden = !guide.retry;
}

// The transcript, and the visitor's touches.

function touch(action, more) {
  if (!link.send({ type: "touch", action, ...more })) return notify(t("That did not go through. Please try again."));
  state.tappedId = null;
  if (action === "clear") resetForNextVisitor();
}

function notify(text) {
  setText($("notice"), text);
  $("notice").hidden = false;
  fitText();
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => {
    $("notice").hidden = true;
    fitText();
  }, 4000);
}

function draw() {
  const onTap = (word) => {
    state.tappedId = word.id;
    draw();
  };
  drawTranscript(state, { onTap, onPick: (shown, word) => touch("pick", { word_id: shown.id, word }) });
  $("delete").disabled = $("speak").disabled = !sentenceOf(state.visit);
  $("clear").disabled = !state.visit && !state.reply;
  showGuidance();
}

function showScreen({ visit, reply }) {
  const before = state.visit;
  Object.assign(state, { visit, reply });
  if (visit?.spelling && visit.spelling !== before?.spelling) {
    state.tappedId = null;
    showWritten(visit.spelling.at(-1));
  }
  if (before && before.id !== visit?.id) resetForNextVisitor();
  draw();
}

function resetForNextVisitor() {
  window.speechSynthesis?.cancel();
  state.tappedId = null;
  $("notice").hidden = true;
  showAlphabet(false);
  chooseLanguage(HOME_LANGUAGE);
}

function chooseLanguage(chosen) {
  setLanguage(chosen);
  fill(
    $("language"),
    segments(
      [
        ["id", "Indonesia"],
        ["en", "English"],
      ],
      chosen,
      chooseLanguage,
    ),
  );
  if (!$("alphabet").hidden) showAlphabet(true);
  draw();
}

// The camera.

async function startCamera() {
  state.camera ??= "opening";
  try {
    await openCamera($("video"), () => (state.camera = "ended"));
    state.camera = "open";
  } catch (error) {
    state.camera = error.name;
  }
  // A camera that is unplugged or busy may come back by itself.
  while (state.camera === "open") await sleep(1000);
  if (!state.displaced && !["NotAllowedError", "InsecureError"].includes(state.camera)) setTimeout(startCamera, 3000);
}

function startTracker() {
  const fail = (error) => (state.trackerFault = error.message ?? t("its files did not load"));
  const onFrame = ({ now, width, height, hand }) => {
    state.tracking = true;
    showHand(hand, width, height);
    link.send({ type: "frame", t_ms: Math.round(now), width, height, hand: hand && encodeHand(hand) });
  };
  trackerLoading = loadTrackers().then((trackers) => track($("video"), trackers, onFrame, fail), fail);
}

const handlers = {
  hello({ camera, has_camera, hold_ms }) {
    Object.assign(state, { link: "open", hasCamera: has_camera });
    [holdMs, times.linked] = [hold_ms, performance.now()];
    setText($("camera-name"), camera);
    if (has_camera && !state.camera) startCamera();
  },
  status({ working, offline, tracker }) {
    Object.assign(state, { working, offline });
    if (working) times.linked = performance.now();
    if (!tracker || trackerLoading) return;
    state.trackerFault = tracker.reason;
    if (tracker.state === "ready") startTracker();
  },
  reading({ letter, frames, width, height, sample }) {
    $("sample").hidden = !sample;
    if (!frames?.length) return showReading(letter);
    // A record holds a tenth of a second, which is played at the pace it was taken. The letter is its last frame's.
    const play = (at, action) => setTimeout(action, Math.min(200, at - frames[0][0]));
    for (const [at, hand] of frames) play(at, () => showHand(hand && decodeHand(hand), width, height));
    play(frames.at(-1)[0], () => showReading(letter));
  },
  screen: showScreen,
  lost: () => notify(t("That did not go through. Please try again.")),
  down: () => (state.link = "down"),
  displaced() {
    state.displaced = true;
    closeCamera($("video"));
    showScreen({ visit: null, reply: null });
  },
  refused() {
    clearInterval(timekeeper);
    closeCamera($("video"));
    showGate("isyarat link kiosk NAME", token);
    $("language").hidden = true;
  },
};

function keepTime() {
  const now = performance.now();
  if (state.hand && now - times.hand > HAND_LINGERS_MS) {
    state.hand = null;
    showReading(null);
    drawSkeleton($("skeleton"), null, $("skeleton").width, $("skeleton").height);
  }
  if ($("reading").classList.contains("written")) times.read = now;
  state.unreadMs = now - times.read;
  if ((state.visit || state.reply) && now - times.linked > UNLINKED_MS) showScreen({ visit: null, reply: null });
  const changed = language !== HOME_LANGUAGE || !$("alphabet").hidden;
  if (changed && !state.visit && now - times.used > UNTOUCHED_MS) resetForNextVisitor();
  showGuidance();
}

for (const button of document.querySelectorAll("[data-icon]")) button.prepend(icon(button.dataset.icon));
$("chart").onclick = () => showAlphabet($("alphabet").hidden);
$("delete").onclick = () => touch("delete", { word_id: chosenWord(state.visit, state.tappedId)?.id });
$("clear").onclick = () => touch("clear");
$("speak").onclick = () => speak(sentenceOf(state.visit), notify);
$("retry").onclick = () => location.reload();
addEventListener("pointerdown", () => (times.used = performance.now()));
new ResizeObserver(() => $("sentence") && fitText()).observe($("transcript"));

// A browser lets go of this whenever the page is hidden, and may refuse it, as on a low battery.
const stayAwake = () => document.hidden || navigator.wakeLock?.request().catch(() => {});
document.addEventListener("visibilitychange", stayAwake);
stayAwake();

const timekeeper = setInterval(keepTime, 150);
chooseLanguage(HOME_LANGUAGE);
if (token) link = openLink(token, handlers);
else handlers.refused();
