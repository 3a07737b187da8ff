"""A network camera on loopback that a test can stall or cut off."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from tests.support.opencv import opencv


class Stream(ThreadingHTTPServer):
    """Motion JPEG over HTTP. `mode` is play, stall (connected but silent) or cut."""

    def __init__(self, pictures=None, *, fps=10, mode="play"):
        cv2 = opencv()
        super().__init__(("127.0.0.1", 0), _Handler)
        pictures = pictures or [np.full((120, 160, 3), 90, np.uint8)]
        self.jpegs = [cv2.imencode(".jpg", picture)[1].tobytes() for picture in pictures]
        self.fps, self.mode, self.sent, self.visits = fps, mode, 0, []
        self.url = f"http://admin:hunter2@127.0.0.1:{self.server_port}/video?pwd=hunter2"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.mode = "cut"
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A reader that was killed is no news."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        stream = self.server
        stream.visits.append(time.monotonic())
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        due = time.monotonic()
        while stream.mode != "cut":
            if stream.mode == "play":
                jpeg = stream.jpegs[min(stream.sent, len(stream.jpegs) - 1)]
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")
                stream.sent += 1
            due += 1 / stream.fps
            time.sleep(max(0, due - time.monotonic()))

    def log_message(self, *_):
        pass
