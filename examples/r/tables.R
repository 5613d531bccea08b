# A classifier from a matrix, and a regression from a data frame.
# Usage: Rscript tables.R
library(moxie)
set.seed(1)

held_out <- seq(3, 150, by = 3)
x <- scale(iris[1:4])
y <- as.integer(iris$Species) - 1
model <- mx.mlp(
  x[-held_out, ],
  y[-held_out],
  hidden_node = 10,
  out_node = 3,
  num.round = 40,
  array.batch.size = 20,
  array.layout = "rowmajor",
  learning.rate = 0.1,
  momentum = 0.9,
  eval.metric = mx.metric.accuracy,
  verbose = FALSE
)
scores <- predict(model, x[held_out, ], array.layout = "rowmajor")
cat("accuracy", mean(max.col(t(scores)) - 1 == y[held_out]), "\n")

model <- mx.fit(Petal.Length ~ ., iris[-held_out, ], verbose = FALSE)
fitted <- predict(model, iris[held_out, ])
cat("correlation", cor(fitted, iris$Petal.Length[held_out]), "\n")
