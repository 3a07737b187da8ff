// What to tell the visitor: the first thing that stands in their way, in plain words.

import { t } from "./language.js";

const fault = (title, detail, retry = null) => ({ kind: "fault", icon: "warning", title, detail, retry });
const wait = (title, detail = "") => ({ kind: "wait", icon: "wait", title, detail });
const hint = (title) => ({ kind: "hint", icon: "hand", title, detail: "" });

export function guidance(state) {
  const staff = t("Please call a member of staff.");
  if (state.displaced) return fault(t("This kiosk is open on another screen"), "", t("Use it here"));
  if (state.link === "down")
    return fault(t("The connection has dropped"), t("Trying again. Please wait, or call a member of staff."));
  if (state.link === "opening") return wait(t("Connecting"));
  if (!state.working)
    return fault(t("Signs cannot be read just now"), t("Trying again. Please wait, or call a member of staff."));
  if (state.hasCamera) {
    if (state.camera === "InsecureError")
      return fault(t("The camera needs a secure address"), t("For staff: open this page over HTTPS."));
    if (state.camera === "NotAllowedError")
      return fault(
        t("The camera is not allowed"),
        t("Allow the camera for this page in the browser's settings."),
        t("Try again"),
      );
    if (state.camera === "NotFoundError") return fault(t("No camera was found"), staff, t("Try again"));
    if (!["opening", "open"].includes(state.camera))
      return fault(t("The camera has stopped, or another program has it"), staff, t("Try again"));
    if (state.trackerFault)
      return fault(t("Hand tracking could not start"), `${staff} (${state.trackerFault})`, t("Try again"));
    if (state.camera === "opening") return wait(t("Opening the camera"), t("If the browser asks, choose Allow."));
    if (!state.tracking) return wait(t("Getting ready"), t("The first time, this can take a minute."));
  } else if (state.offline) {
    return fault(t("The camera is offline"), staff);
  }
  if (!state.hand) {
    if (state.visit?.words.length || state.visit?.spelling) return hint(t("Raise your hand for the next word"));
    return { kind: "invite", icon: "hand", title: t("Show your hand"), detail: t("No hand is seen yet.") };
  }
  const [xs, ys] = [0, 1].map((axis) => state.hand.filter((_, place) => place % 3 === axis));
  if ([...xs, ...ys].filter((value) => value < 0 || value > 1).length > 2)
    return hint(t("Keep your whole hand in the picture"));
  if (Math.max(...[xs, ys].map((values) => Math.max(...values) - Math.min(...values))) < 0.09)
    return hint(t("Come a little closer"));
  if (state.unreadMs > 2500) return hint(t("Not read yet. Look at the alphabet, and hold still."));
  return hint(state.visit?.spelling ? t("Lower your hand to end the word") : t("Hold the letter still"));
}
