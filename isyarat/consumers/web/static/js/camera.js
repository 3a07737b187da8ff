// The device's camera and MediaPipe. Pictures go no further than this file.

import { signingHand } from "./hands.js";

const BUSY_MS = 30;
// With no hand in view for a while it looks less often, which spares a tablet's battery.
const RESTING_MS = 120;
const REST_AFTER_MS = 5000;

/** Resolves when the picture is running. Otherwise it rejects with an error whose `name` says why. */
export async function openCamera(video, onLost) {
  if (!navigator.mediaDevices) throw new DOMException("", isSecureContext ? "NotFoundError" : "InsecureError");
  const stream = await navigator.mediaDevices.getUserMedia({
    video: { facingMode: "user", width: { ideal: 640 }, height: { ideal: 480 }, frameRate: { ideal: 30 } },
  });
  stream.getVideoTracks()[0].onended = onLost;
  video.srcObject = stream;
  await video.play();
}

export function closeCamera(video) {
  for (const track of video.srcObject?.getTracks() ?? []) track.stop();
  video.srcObject = null;
}

export async function loadTrackers() {
  const { FilesetResolver, HandLandmarker } = await import("/tracker/vision_bundle.mjs");
  const files = await FilesetResolver.forVisionTasks("/tracker/wasm");
  const load = () =>
    HandLandmarker.createFromOptions(files, {
      baseOptions: { modelAssetPath: "/tracker/hand_landmarker.task", delegate: "CPU" },
      runningMode: "VIDEO",
      numHands: 1,
    });
  // One after the other, since MediaPipe's loader passes through a global.
  return [await load(), await load()];
}

function paintOver(canvas, video, [left, top, right, bottom]) {
  Object.assign(canvas, { width: video.videoWidth, height: video.videoHeight });
  const context = canvas.getContext("2d");
  context.drawImage(video, 0, 0);
  context.fillStyle = "grey";
  context.fillRect(left, top, right - left, bottom - top);
  return canvas;
}

/** Calls `onFrame` with each new picture's time, size and hand, until a tracker fails. */
export function track(video, trackers, onFrame, onFailure) {
  let [lookedAt, handAt, shown] = [0, performance.now(), -1];
  const canvas = document.createElement("canvas");
  const findHand = signingHand((tracker, hidden) => {
    const picture = hidden ? paintOver(canvas, video, hidden) : video;
    const [points] = trackers[tracker].detectForVideo(picture, lookedAt).landmarks;
    if (points) handAt = lookedAt;
    return points ? Float32Array.from(points.flatMap(({ x, y, z }) => [x, y, z])) : null;
  });

  function look() {
    const now = performance.now();
    const due = now - lookedAt >= (now - handAt > REST_AFTER_MS ? RESTING_MS : BUSY_MS) - 4;
    if (due && video.readyState >= video.HAVE_CURRENT_DATA && video.currentTime !== shown) {
      [lookedAt, shown] = [now, video.currentTime];
      try {
        const hand = findHand(video.videoWidth, video.videoHeight);
        onFrame({ now, width: video.videoWidth, height: video.videoHeight, hand });
      } catch (error) {
        return onFailure(error);
      }
    }
    requestAnimationFrame(look);
  }
  requestAnimationFrame(look);
}
