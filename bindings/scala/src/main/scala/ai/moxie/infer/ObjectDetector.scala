package ai.moxie.infer

import java.awt.image.BufferedImage

import ai.moxie.infer.{javaapi => peers}
import ai.moxie.{CompoundResource, Context, DataDesc, Java, NDArray}

/** Finds objects with a model such as SSD. Images and class names are treated as by an
  * [[ImageClassifier]]. For each image it gives the likeliest objects first: each a class name, and
  * an array of score, xmin, ymin, xmax and ymax, in fractions of the image.
  */
class ObjectDetector(modelPathPrefix: String, inputDescriptors: IndexedSeq[DataDesc],
    contexts: Array[Context] = Context.cpu(), epoch: Option[Int] = Some(0))
    extends CompoundResource {
  type Objects = IndexedSeq[IndexedSeq[(String, Array[Float])]]

  private val model = owned(Checkpoint(modelPathPrefix, inputDescriptors, contexts, epoch).open(
      new peers.ObjectDetector(_, _, _, _)))

  def imageObjectDetect(inputImage: BufferedImage, topK: Option[Int] = None): Objects =
    imageBatchObjectDetect(List(inputImage), topK)

  def imageBatchObjectDetect(
      inputBatch: Iterable[BufferedImage], topK: Option[Int] = None): Objects =
    objects(model.imageBatchObjectDetect(Java.list(inputBatch), topK.getOrElse(Int.MaxValue)))

  def objectDetectWithNDArray(input: IndexedSeq[NDArray], topK: Option[Int] = None): Objects =
    objects(model.objectDetectWithNDArray(Java.arrays(input), topK.getOrElse(Int.MaxValue)))

  private def objects(
      images: java.util.List[java.util.List[peers.ObjectDetectorOutput]]): Objects = Java
    .seq(images)
    .map(Java.seq(_).map { found =>
      found.getClassName -> Array(found.getProbability, found.getXMin, found.getYMin, found.getXMax,
        found.getYMax)
    })
}
