"""ONNX inference and the bundled weights. Training and export stand apart, in `training`."""
