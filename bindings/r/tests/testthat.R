library(testthat)
library(moxie)

test_check("moxie")
