# What building the Java and Scala packages needs.
channels:
  - conda-forge
dependencies:
  - openjdk=21
  - maven=3.9
