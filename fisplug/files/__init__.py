"""Models as files: the format of `save` and `load`, and ONNX."""
