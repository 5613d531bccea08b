# What building and testing the Julia package needs.
channels:
  - conda-forge
dependencies:
  - julia=1.12
