# Other people's programs for MXNet, which must run on Moxie's library too.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - libgcc # Has the libquadmath that MXNet's wheel needs and lacks.
  - pip
  - pip:
      - mxnet==1.9.1
      - numpy==1.23.5
      - gluoncv==0.10.5.post0
      - opencv-python-headless==4.8.*
      - opencv-python==4.8.*
      - gluonts==0.14.4
      - pandas==2.1.*
