# What `make cuda` builds against. Kernels are compiled at run time, so of nvcc it takes only headers.
channels:
  - conda-forge
dependencies:
  - cuda-version=13.0
  - cuda-cudart-dev
  - cuda-nvcc-dev_linux-64
  - cuda-driver-dev
  - cuda-nvrtc-dev
  - libcublas-dev
  - libcudnn-dev
  - nccl
