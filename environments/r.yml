# The current R, for those who have none, and for R CMD check.
channels:
  - conda-forge
dependencies:
  - r-base=4.6
