methods <- getNamespaceInfo(loadNamespace("moxie"), "S3methods")
exports <- sub("^[.]__C__", "", getNamespaceExports("moxie"))
writeLines(c(exports, paste(methods[, 1], methods[, 2], sep = ".")))
