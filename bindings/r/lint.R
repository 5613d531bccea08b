# Usage: Rscript lint.R PATH...
lints <- lapply(commandArgs(trailingOnly = TRUE), function(path) {
  if (dir.exists(path)) lintr::lint_dir(path) else lintr::lint(path)
})
invisible(lapply(Filter(length, lints), print))
quit(status = sum(lengths(lints)) > 0)
