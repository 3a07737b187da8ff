// Choosing and drawing hands, from MediaPipe's 21 points, which here are always a flat list of x, y, z.

const FINGERS = [
  [1, 2, 3, 4],
  [5, 6, 7, 8],
  [9, 10, 11, 12],
  [13, 14, 15, 16],
  [17, 18, 19, 20],
];
const PALM = [0, 1, 2, 5, 9, 13, 17];
const TIPS = FINGERS.map((finger) => finger.at(-1));

export const encodeHand = (hand) => btoa(String.fromCharCode(...new Uint8Array(hand.buffer)));
export const decodeHand = (text) => new Float32Array(Uint8Array.from(atob(text), (char) => char.charCodeAt(0)).buffer);

const place = (hand, width, height) =>
  Array.from({ length: 21 }, (_, n) => [hand[3 * n] * width, hand[3 * n + 1] * height, hand[3 * n + 2]]);
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const palmSize = (points) => Math.max(distance(points[0], points[9]), 1.5 * distance(points[5], points[17]));

// The camera producer's `signing_hand.py` has the same rule, with its reasons.
const [LOOK_EVERY, LOOK_EVERY_IF_HANGING, LOOKS_TO_AGREE, FRAMES_TO_FORGET] = [12, 4, 2, 15];
const hangs = (points) => points[9][1] > points[0][1];

function outranks(other, hand) {
  const [its, own] = [other, hand].map(palmSize);
  return hand[9][1] - other[9][1] > Math.min(its, own) && its > own / 2;
}

function around(points) {
  const margin = palmSize(points) / 3;
  const axes = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [...axes.map((values) => Math.min(...values) - margin), ...axes.map((values) => Math.max(...values) + margin)];
}

/**
 * Gives a function to call once for each frame, which finds the hand that signs. `look(tracker, hidden)` asks one of two
 * trackers for a hand, with the box `hidden`, if there is one, painted over.
 */
export function signingHand(look) {
  let [follower, framesToWait, agreed, emptyFrames, sawOther, idle] = [0, 0, 0, 0, false, null];

  function follow(see) {
    let hand = see(follower, null);
    if (!hand) {
      framesToWait = agreed = 0;
      return null;
    }
    if (framesToWait) {
      framesToWait--;
      return hand;
    }
    let other = see(1 - follower, around(hand.points));
    agreed = other && outranks(other.points, hand.points) ? agreed + 1 : 0;
    if (agreed === LOOKS_TO_AGREE) [follower, agreed, hand, other] = [1 - follower, 0, other, hand];
    if (other && hangs(other.points) && outranks(hand.points, other.points)) idle = other.points;
    const lost = sawOther && !other;
    sawOther = Boolean(other);
    if (!agreed && !lost) framesToWait = (hangs(hand.points) ? LOOK_EVERY_IF_HANGING : LOOK_EVERY) - 1;
    return hand;
  }

  return (width, height) => {
    const hand = follow((tracker, hidden) => {
      const found = look(tracker, hidden);
      return found && { found, points: place(found, width, height) };
    });
    emptyFrames = hand ? 0 : emptyFrames + 1;
    if (emptyFrames === FRAMES_TO_FORGET) idle = null;
    return !hand || (idle && hangs(hand.points) && !outranks(hand.points, idle)) ? null : hand.found;
  };
}

function trace(context, points, numbers, colour, width, closed = false) {
  Object.assign(context, {
    strokeStyle: colour,
    fillStyle: colour,
    lineWidth: width,
    lineCap: "round",
    lineJoin: "round",
  });
  context.beginPath();
  // The nudge makes a path of one point a dot, where it would be nothing.
  context.moveTo(points[numbers[0]][0] + 0.01, points[numbers[0]][1]);
  for (const n of numbers) context.lineTo(points[n][0], points[n][1]);
  if (closed) context.closePath();
  context.stroke();
}

const middle = (values) => (Math.min(...values) + Math.max(...values)) / 2;
const span = (values) => Math.max(...values) - Math.min(...values);
let view = null;

/** Enlarges the hand. The view follows it slowly, so that a movement such as Z's can still be seen. */
function closeUp(points, side) {
  const [x, y] = [0, 1].map((axis) => middle(points.map((point) => point[axis])));
  const wanted = [x, y, (0.33 * side) / Math.max(palmSize(points), 1e-3)];
  const far = !view || distance(view, wanted) * view[2] > 0.3 * side;
  view = far ? wanted : view.map((value, n) => value + 0.04 * (wanted[n] - value));
  return points.map(([across, down, z]) => [
    (across - view[0]) * view[2] + side / 2,
    (down - view[1]) * view[2] + side / 2,
    z,
  ]);
}

/** With no picture behind it, the skeleton is given a faint body and is shown close up. */
export function drawSkeleton(canvas, hand, width, height, { body = false } = {}) {
  const [wide, high] = [width, height].map((length) =>
    body ? 960 : Math.round((960 * length) / Math.max(width, height)),
  );
  if (canvas.width !== wide || canvas.height !== high) Object.assign(canvas, { width: wide, height: high });
  const context = canvas.getContext("2d");
  context.clearRect(0, 0, wide, high);
  if (!hand) return;
  const points = body ? closeUp(place(hand, width, height), wide) : place(hand, wide, high);
  const size = palmSize(points);
  if (body) drawBody(context, points, "#3f41a3", "#5e60d6");
  for (const [colour, thickness] of [
    ["#111230aa", 0.06],
    ["#fff", 0.03],
  ].slice(body ? 1 : 0)) {
    trace(context, points, [0, 5, 9, 13, 17], colour, size * thickness, true);
    for (const finger of FINGERS)
      trace(context, points, finger[0] === 1 ? [0, ...finger] : finger, colour, size * thickness);
  }
  points.forEach(([x, y], n) => {
    context.fillStyle = TIPS.includes(n) ? "#ffc94d" : "#fff";
    context.beginPath();
    context.arc(x, y, size * (TIPS.includes(n) ? 0.06 : 0.04), 0, 2 * Math.PI);
    context.fill();
  });
}

/** The palm, and then each bone from the farthest to the nearest, so that a fist shows what lies over what. */
function drawBody(context, points, skin, edge) {
  const size = palmSize(points);
  const [thick, line] = [0.2 * size, 0.05 * size];
  const wrist = [points[0], points[0].map((value, axis) => value + 0.02 * (value - points[9][axis]))];
  trace(context, wrist, [0, 1], edge, 1.9 * thick + line);
  trace(context, points, PALM, edge, 1.25 * thick + line, true);
  trace(context, wrist, [0, 1], skin, 1.9 * thick);
  trace(context, points, PALM, skin, 1.25 * thick, true);
  context.fill();
  const depth = (finger) => points[finger[2]][2] + points[finger[3]][2];
  for (const finger of FINGERS.toSorted((a, b) => depth(b) - depth(a))) {
    const bones = finger[0] === 1 ? finger.slice(1) : finger;
    trace(context, points, bones, edge, thick + line);
    trace(context, points, bones, skin, thick);
    // A straight finger grows out of the palm with no line between, and a curled one shows its nail.
    const curled = distance(points[bones.at(-1)], points[0]) < distance(points[bones[1]], points[0]);
    if (!curled) trace(context, points, bones.slice(0, 1), skin, thick + 1.4 * line);
    trace(context, points, bones.slice(-1), `${edge}55`, 0.55 * thick);
  }
}

// The two letters that move: the pose that each starts from, and its path in a square of 100.
const STARTS = { J: "I", Z: "D" };
const MOVES = { J: "M93 14V42a10 10 0 0 1-20 0v-4M67 43l6-7l6 7", Z: "M66 10h26l-26 26h26M86 30l7 6l-7 6" };

/** As a right hand looks in the kiosk's mirror. */
export function drawLetter(canvas, letter, poses) {
  const side = (canvas.width = canvas.height = 240);
  const raw = place(poses[STARTS[letter] ?? letter].flat(), -1, 1);
  const [xs, ys] = [0, 1].map((axis) => raw.map((point) => point[axis]));
  const scale = (0.64 * side) / Math.max(span(xs), span(ys), 1.5 * palmSize(raw));
  const centre = letter in MOVES ? 0.42 : 0.54;
  const context = canvas.getContext("2d");
  drawBody(
    context,
    raw.map(([x, y, z]) => [(x - middle(xs)) * scale + side * centre, (y - middle(ys)) * scale + side * 0.5, z]),
    "#f3c9a2",
    "#7a4a26",
  );
  if (!(letter in MOVES)) return;
  context.scale(side / 100, side / 100);
  Object.assign(context, { strokeStyle: "#6260f5", lineWidth: 4 });
  context.stroke(new Path2D(MOVES[letter]));
}
