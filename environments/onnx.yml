# What the tests of ONNX and safetensors files compare Moxie with. MXNet needs an older NumPy.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - huggingface_hub==2.8.0
      - numpy==2.4.6
      - onnx==1.24.0
      - onnxruntime==1.32.0
      - pillow==13.0.0
      - pytest==9.0.*
      - safetensors==0.8.0
