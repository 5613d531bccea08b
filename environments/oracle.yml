# MXNet 1.9.1, which the tests compare Moxie with, and pytest, which runs them.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - libgcc # Has the libquadmath that MXNet's wheel needs and lacks.
  - pip
  - pip:
      - mxnet==1.9.1
      - numpy==1.23.5
      - pillow==12.*
      - pytest==9.0.*
      - pytest-xdist==3.*
