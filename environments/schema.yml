# Has onnx.proto, which the library's reader and writer of ONNX files are generated from.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - onnx=1.22
