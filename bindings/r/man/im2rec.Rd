\name{im2rec}
\alias{im2rec}
\title{Pack images into a record file}
\description{
Writes the images of a list into one file for \link{mx.io.ImageRecordIter}, with an index
beside it.
}
\usage{
im2rec(image_lst, root, output_rec, label_width = 1L, pack_label = 0L,
  new_size = -1L, nsplit = 1L, partid = 0L, center_crop = 0L, quality = 95L,
  color_mode = 1L, unchanged = 0L, inter_method = 1L, encoding = ".jpg")
}
\arguments{
\item{image_lst}{A file with an id, labels and a path on each line.}
\item{root}{The folder that the paths start from.}
\item{output_rec}{The file to write.}
\item{label_width, pack_label, inter_method}{Ignored: every label is kept.}
\item{new_size}{If positive, the shorter side is scaled down to this.}
\item{nsplit, partid, color_mode}{Only the defaults are implemented.}
\item{center_crop}{Whether to keep only the square in the middle.}
\item{quality}{That of JPEG, from 1 to 100.}
\item{unchanged}{Whether to store the files as they are.}
\item{encoding}{\code{".jpg"} or \code{".png"}.}
}
\value{
Nothing.
}
