# What runs bindings/generator.
channels:
  - conda-forge
dependencies:
  - python=3.11
