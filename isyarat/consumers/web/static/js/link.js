// The kiosk's WebSocket, which mends itself.

const FINAL = { 4401: "refused", 4409: "displaced" };
// The server speaks every second.
const SILENCE_MS = 6000;
const BACKLOG_BYTES = 8000;

/** Calls `on[type]` with each message, `on.down` when the link drops, and `on.refused` or `on.displaced` as its last. */
export function openLink(token, on) {
  let socket, watchdog;
  let failures = 0;

  function connect() {
    socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/v1/kiosk`, ["isyarat.v1", token]);
    socket.onclose = (event) => lost(event.code);
    socket.onmessage = (event) => {
      expectMore();
      const message = JSON.parse(event.data);
      if (message.type === "status") failures = 0;
      on[message.type]?.(message);
    };
    expectMore();
  }

  function expectMore() {
    clearTimeout(watchdog);
    watchdog = setTimeout(lost, SILENCE_MS);
  }

  function lost(code) {
    clearTimeout(watchdog);
    socket.onclose = socket.onmessage = null;
    socket.close();
    on.down();
    if (code in FINAL) on[FINAL[code]]();
    else setTimeout(connect, Math.min(4000, 400 * 2 ** failures++) * (0.5 + Math.random() / 2));
  }

  connect();
  return {
    /** False if it could not go now. Nothing is queued: a late frame or touch would only confuse. */
    send(message) {
      const open = socket.readyState === WebSocket.OPEN && socket.bufferedAmount < BACKLOG_BYTES;
      if (open) socket.send(JSON.stringify(message));
      return open;
    },
  };
}
