# The engines that `make bench` times beside Moxie and MXNet, as their users install them.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - numpy==2.4.6
      - onnx==1.24.0
      - onnxscript==0.7.2
      - onnxruntime==1.32.0
      - openvino==2026.4.1
      - pillow==13.0.0
      - timm==1.0.32
      - torch==2.16.0
      - torchvision==0.29.2
      - transformers==5.27.1
