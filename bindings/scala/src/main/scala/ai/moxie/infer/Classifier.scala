package ai.moxie.infer

import java.awt.image.BufferedImage

import ai.moxie.DType.DType
import ai.moxie.infer.{javaapi => peers}
import ai.moxie.{CompoundResource, Context, DType, DataDesc, Java, NDArray, ResourceScope, Shape}

/** Pairs the scores in a model's first output with the lines of PREFIX-synset.txt, or else of the
  * synset.txt beside the model. It gives the `topK` best, or without that all in the model's order.
  */
class Classifier(modelPathPrefix: String, protected val inputDescriptors: IndexedSeq[DataDesc],
    protected val contexts: Array[Context] = Context.cpu(),
    protected val epoch: Option[Int] = Some(0))
    extends CompoundResource {
  private[infer] val model =
    owned(load(Checkpoint(modelPathPrefix, inputDescriptors, contexts, epoch)))

  /** The names of the classes. */
  val synset: IndexedSeq[String] = Java.seq(model.classNames)

  private[infer] def load(checkpoint: Checkpoint): peers.Classifier =
    checkpoint.open(new peers.Classifier(_, _, _, _))

  /** Takes a flat row of Floats or Doubles for each input, of one example. */
  def classify[T](
      input: IndexedSeq[Array[T]], topK: Option[Int] = None): IndexedSeq[(String, T)] = {
    val examples = rank(Predictor.run(model.predictor, input).head, topK)
    require(examples.size == 1,
      s"expected one example, found ${examples.size}; classifyWithNDArray takes batches")
    examples.head
  }

  /** Takes an array for each input, and gives the classes of each example in the batch. */
  def classifyWithNDArray(input: IndexedSeq[NDArray], topK: Option[Int] = None)
      : IndexedSeq[IndexedSeq[(String, Float)]] = rank(ResourceScope.using()(
      model.predictor.predictWithNDArray(Java.arrays(input)).get(0).toArray), topK)

  private[infer] def rank[T](
      scores: Array[T], topK: Option[Int]): IndexedSeq[IndexedSeq[(String, T)]] = {
    require(topK.forall(_ >= 0), s"expected a topK of at least 0, found ${topK.mkString}")
    def number(pair: (String, T)) = pair._2.asInstanceOf[Number].doubleValue
    val examples = scores.toVector.grouped(synset.size).map(synset.zip(_)).toVector
    topK.fold(examples)(count => examples.map(_.sortWith(number(_) > number(_)).take(count)))
  }
}

/** Classifies images, for a model of one input whose layout is NCHW or NHWC. They are stretched to
  * its size, and given to it in its dtype as RGB or grey from 0 to 255, with no mean removed.
  */
class ImageClassifier(modelPathPrefix: String, inputDescriptors: IndexedSeq[DataDesc],
    contexts: Array[Context] = Context.cpu(), epoch: Option[Int] = Some(0))
    extends Classifier(modelPathPrefix, inputDescriptors, contexts, epoch) {
  override private[infer] def load(checkpoint: Checkpoint) =
    checkpoint.open(new peers.ImageClassifier(_, _, _, _))

  /** A sequence of one item, which has the image's classes. */
  def classifyImage(inputImage: BufferedImage, topK: Option[Int] = None,
      dType: DType = DType.Float32): IndexedSeq[IndexedSeq[(String, Float)]] =
    classifyImageBatch(List(inputImage), topK)

  def classifyImageBatch(inputBatch: Iterable[BufferedImage], topK: Option[Int] = None,
      dType: DType = DType.Float32): IndexedSeq[IndexedSeq[(String, Float)]] =
    rank(model.asInstanceOf[peers.ImageClassifier].scores(Java.list(inputBatch)), topK)
}

object ImageClassifier {

  /** Reads a JPEG or PNG file, and turns it upright. */
  def loadImageFromFile(inputImagePath: String): BufferedImage =
    peers.ImageClassifier.loadImageFromFile(inputImagePath)
  def loadInputBatch(inputImagePaths: List[String]): List[BufferedImage] =
    inputImagePaths.map(loadImageFromFile)

  /** Stretches an image to another size, by taking the nearest pixels. */
  def reshapeImage(img: BufferedImage, newWidth: Int, newHeight: Int): BufferedImage =
    peers.ImageClassifier.reshapeImage(img, newWidth, newHeight)

  /** An image's planes from 0 to 255, in the shape (channels, height, width), perhaps after a 1. */
  def bufferedImageToPixels(resizedImage: BufferedImage, inputImageShape: Shape,
      dType: DType = DType.Float32): NDArray = ResourceScope.using() {
    NDArray.of(peers.ImageClassifier
        .bufferedImageToPixels(resizedImage, inputImageShape.peer)
        .asType(DType.peerOf(dType)))
  }
}
