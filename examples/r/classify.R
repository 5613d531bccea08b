# Names the class of a photo with a pretrained checkpoint.
# Usage: Rscript classify.R PREFIX EPOCH SYNSET.txt MEAN.nd PHOTO
# The mean image, of dimensions (width, height, 3), also gives the size that the model takes.
library(moxie)
words <- commandArgs(trailingOnly = TRUE)

model <- mx.model.load(words[1], as.integer(words[2]))
mean_image <- as.array(mx.nd.load(words[4])[["mean_img"]])
size <- dim(mean_image)

# A decoded image is (channels, width, height).
photo <- mx.nd.internal.cvimread(filename = words[5]) |>
  mx.nd.internal.cvimresize(w = size[1], h = size[2]) |>
  as.array() |>
  aperm(c(2, 3, 1))
scores <- predict(model, array(photo - mean_image, c(size, 1)))
cat(readLines(words[3])[which.max(scores)], max(scores), "\n")
