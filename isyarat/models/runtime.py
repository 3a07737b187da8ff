"""Opening an ONNX model on the device that was asked for, or not at all."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from isyarat.errors import IsyaratError, needs_extra

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

log = logging.getLogger(__name__)

Device = Literal["cpu", "cuda"]

_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}


def open_session(path: Path, device: Device = "cpu", threads: int = 1) -> "InferenceSession":
    with needs_extra("gpu" if device == "cuda" else "cpu"):
        import onnxruntime

    provider = _PROVIDERS[device]
    if provider not in onnxruntime.get_available_providers():
        raise IsyaratError(
            'device is "cuda", but this ONNX Runtime has no CUDA provider; '
            "uninstall onnxruntime, then in Isyarat's source folder run: pip install '.[gpu]'"
        )
    if device == "cuda":
        # Finds the CUDA and cuDNN libraries that the gpu extra installs as wheels.
        onnxruntime.preload_dlls()
    if not path.is_file():
        raise IsyaratError(f"{path}: no such model file")

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    try:
        session = onnxruntime.InferenceSession(path, options, providers=[provider], enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors share no narrower base class.
        raise IsyaratError(f"{path}: cannot be loaded on {device}: {error}") from error

    # With a missing driver or library, ONNX Runtime carries on with the CPU.
    in_use = session.get_providers()[0]
    if in_use != provider:
        raise IsyaratError(f'device is "cuda", but ONNX Runtime could only start {in_use}; check the NVIDIA driver')
    log.debug("%s runs on %s", path, in_use)
    return session
