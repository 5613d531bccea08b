# What writes the Perl package's native half.
channels:
  - conda-forge
dependencies:
  - swig=4.5
