# What building the language packages needs.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - openjdk=21
  - maven=3.9
