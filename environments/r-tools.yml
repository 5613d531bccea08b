# What tests, formats and lints R code. These packages are not yet built for the current R.
channels:
  - conda-forge
dependencies:
  - air
  - r-base=4.5
  - r-lintr=3.3
  - r-matrix
  - r-testthat=3.3
