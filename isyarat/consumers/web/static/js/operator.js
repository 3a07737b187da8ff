// The operator's page: every camera, what is being spelled at it, and a way to answer.

import { showLive } from "./header.js";
import { call, get, isRefusal, token } from "./api.js";
import { $, arrange, el, refresh, setText, sleep } from "./dom.js";
import { showGate } from "./gate.js";
import { t, when } from "./language.js";
import { sampleTag } from "./parts.js";

const PAGE = 48;
// Visitors read Indonesian, whatever the language of this page.
const PHRASES = ["Mohon tunggu", "Tolong ulangi", "Terima kasih"];

let cards = new Map();
let limit = PAGE;
let asked = 0;

function card(camera) {
  const path = `/cameras/${camera}/reply`;
  const [head, body, error] = [el("header"), el("div.body"), el("p.error", { role: "alert" })];
  const input = el("input", {
    required: "",
    maxlength: 300,
    autocomplete: "off",
    placeholder: t("Reply to the visitor"),
  });
  input.ariaLabel = t("Reply to {0}", camera);

  async function answer(method, text) {
    try {
      await call(method, path, null, text && { text });
      if (text === input.value) input.value = "";
      setText(error, "");
      await update();
    } catch (problem) {
      setText(error, t("Not sent: {0}", problem.message));
    }
  }

  const onsubmit = (event) => {
    event.preventDefault();
    if (input.value.trim()) answer("POST", input.value);
  };
  const phrases = PHRASES.map((text) => el("button", { lang: "id", onclick: () => answer("POST", text) }, text));
  const link = el("button.link.staff", { onclick: () => openLinker(camera) }, t("Link"));
  const form = el("form.inline-form.staff", { onsubmit }, input, el("button.primary", {}, t("Send")));
  const node = el(
    "li.card.camera",
    { "data-camera": camera },
    head,
    body,
    form,
    el("div.phrases.staff", {}, phrases),
    error,
  );

  function show(status) {
    const state = status.online
      ? el("span.state.on", {}, t("Online"))
      : el("span.state", {}, status.online === null ? t("Unknown") : t("Offline"));
    refresh(head, [el("h2", {}, camera), sampleTag(status), state, link]);
    const withdraw = el("button.staff", { onclick: () => answer("DELETE") }, t("Remove"));
    const where = status.screen ? t("On the screen") : t("No screen is open to show this");
    const reply = status.reply && el("div.sent", {}, el("p", {}, el("small", {}, where), status.reply.text), withdraw);
    refresh(body, [el("p.quiet.facts", {}, facts(status)), said(status), reply]);
  }

  return { node, show };
}

function facts({ online, fps, hand, heard_at, screen }) {
  const sending = online
    ? [t("{0} frames/s", Math.round(fps)), hand ? t("hand in view") : t("no hand")]
    : [heard_at ? t("Last heard at {0}", when(heard_at)) : t("Not sending")];
  return [...sending, ...(screen ? [t("screen open")] : [])].join(" · ");
}

function said({ visit, text }) {
  if (!text) return el("div.said", {}, el("p.quiet", {}, t("Nothing has been spelled.")));
  const words = visit.words.map((shown) => `${shown.word} `).join("");
  return el(
    `div.said${visit.over ? "" : ".open"}`,
    {},
    el("p.quiet", {}, visit.over ? t("Last visitor, {0}", when(visit.at)) : t("Visitor now")),
    el(
      "p.text",
      { lang: "id", translate: "no" },
      visit.cut && "… ",
      words,
      visit.spelling && el("span.spelling", {}, visit.spelling),
    ),
  );
}

async function update() {
  const turn = ++asked;
  const page = await get("/cameras", { q: $("find").value.trim(), limit, wait: false });
  if (turn !== asked) return;
  cards = new Map(page.items.map(({ camera }) => [camera, cards.get(camera) ?? card(camera)]));
  for (const status of page.items) cards.get(status.camera).show(status);
  arrange(
    $("cameras"),
    cards.size ? [...cards.values()].map((one) => one.node) : [el("li.empty", {}, t("No camera matches."))],
  );
  $("more").hidden = !page.next || limit >= 1000;
  const online = page.items.filter((one) => one.online).length;
  // For its first second, the server has yet to hear from some cameras.
  $("summary").style.visibility = page.items.some((one) => one.online === null) ? "hidden" : "";
  const visitors = page.items.filter((one) => one.visit && !one.visit.over).length;
  setText(
    $("summary"),
    t(
      page.next ? "{0} of the first {1} online · {2} with a visitor" : "{0} of {1} online · {2} with a visitor",
      online,
      cards.size,
      visitors,
    ),
  );
}

function openLinker(camera) {
  const fields = $("link-form").elements;
  fields.camera.value = camera;
  $("link-result").hidden = true;
  $("linker").showModal();
}

$("add").onclick = () => openLinker("");
$("link-close").onclick = () => $("linker").close();
$("link-form").onchange = () => ($("link-result").hidden = true);
$("link-form").onsubmit = async (event) => {
  event.preventDefault();
  const { camera, role } = event.target.elements;
  try {
    const { url } = await get(`/cameras/${camera.value}/link`, { role: role.value });
    $("link-open").href = $("link-url").value = url;
    $("link-result").hidden = false;
    $("link-url").select();
    setText($("link-error"), "");
  } catch (error) {
    setText($("link-error"), error.message);
  }
};
const updateNow = () => update().catch(() => showLive(false));
$("find").oninput = updateNow;
$("more").onclick = () => (limit = Math.min(1000, limit + PAGE)) && updateNow();
document.body.classList.toggle("read-only", !token?.startsWith("operator."));

for (;;) {
  try {
    if (!document.hidden) await update();
    showLive(true);
  } catch (error) {
    showLive(isRefusal(error) ? null : false);
    if (isRefusal(error)) break;
  }
  await sleep(600 + 5 * cards.size);
}
showGate("isyarat link operator", token);
