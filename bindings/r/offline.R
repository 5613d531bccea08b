# R CMD check looks for cyclic dependencies in the repositories, which tests must not need.
options(repos = character())
