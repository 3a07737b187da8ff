"""Writing trained models as the ONNX files that are served."""
