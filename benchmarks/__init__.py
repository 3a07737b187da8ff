"""Measurements, each run as `python -m benchmarks.NAME`."""

# Before any benchmark imports ONNX Runtime for itself: this turns off its telemetry.
import isyarat.models  # noqa: F401
