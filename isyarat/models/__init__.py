"""ONNX inference and the bundled weights. Training and export stand apart, in `training`."""

import os

# ONNX Runtime reports its use to Microsoft from the moment it is imported, and only this variable stops all of it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
