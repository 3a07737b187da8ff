// The device's camera and MediaPipe. Pictures go no further than this file.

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

export async function loadTracker() {
  const { FilesetResolver, HandLandmarker } = await import("/tracker/vision_bundle.mjs");
  return HandLandmarker.createFromOptions(await FilesetResolver.forVisionTasks("/tracker/wasm"), {
    baseOptions: { modelAssetPath: "/tracker/hand_landmarker.task", delegate: "CPU" },
    runningMode: "VIDEO",
    numHands: 1,
  });
}

/** Calls `onFrame` with each new picture's time, size and hand, until the tracker fails. */
export function track(video, tracker, onFrame, onFailure) {
  let [lookedAt, handAt, shown] = [0, performance.now(), -1];

  function look() {
    const now = performance.now();
    const due = now - lookedAt >= (now - handAt > REST_AFTER_MS ? RESTING_MS : BUSY_MS) - 4;
    if (due && video.readyState >= video.HAVE_CURRENT_DATA && video.currentTime !== shown) {
      [lookedAt, shown] = [now, video.currentTime];
      try {
        const [points] = tracker.detectForVideo(video, now).landmarks;
        const hand = points ? Float32Array.from(points.flatMap(({ x, y, z }) => [x, y, z])) : null;
        if (hand) handAt = now;
        onFrame({ now, width: video.videoWidth, height: video.videoHeight, hand });
      } catch (error) {
        return onFailure(error);
      }
    }
    requestAnimationFrame(look);
  }
  requestAnimationFrame(look);
}
