package ai.moxie.infer

import ai.moxie.infer.{javaapi => peers}
import ai.moxie.{CompoundResource, Context, DataDesc, Java, NDArray, ResourceScope, Shape, Symbol}

/** Computes the outputs of a checkpoint, on the first of the contexts. Any number of threads may
  * share one, with one copy of the weights, and each call may have another batch size.
  */
class Predictor(modelPathPrefix: String, protected val inputDescriptors: IndexedSeq[DataDesc],
    protected val contexts: Array[Context] = Context.cpu(),
    protected val epoch: Option[Int] = Some(0))
    extends CompoundResource {
  private val model = owned(Checkpoint(modelPathPrefix, inputDescriptors, contexts, epoch).open(
      new peers.Predictor(_, _, _, _)))

  /** The outputs' names, and their shapes for inputs of the described shapes. */
  lazy val outputShapes: IndexedSeq[(String, Shape)] = ResourceScope
    .using()(Symbol.load(s"$modelPathPrefix-symbol.json").listOutputs())
    .zip(Java.seq(model.outputShapes).map(Shape.of))

  /** Takes one flat row of Floats or Doubles for each input, and returns one for each output. */
  def predict[T](input: IndexedSeq[Array[T]]): IndexedSeq[Array[T]] = Predictor.run(model, input)

  /** Takes an array for each input, and returns a new one for each output. */
  def predictWithNDArray(inputBatch: IndexedSeq[NDArray]): IndexedSeq[NDArray] =
    NDArray.all(model.predictWithNDArray(Java.arrays(inputBatch)))
}

object Predictor {
  private[infer] def run[T](
      model: peers.Predictor, input: IndexedSeq[Array[T]]): IndexedSeq[Array[T]] = {
    val rows: IndexedSeq[AnyRef] = input
    val outputs = rows.headOption match {
      case Some(_: Array[Float]) =>
        model.predict(rows.map(_.asInstanceOf[Array[Float]]).toArray).toVector
      case Some(_: Array[Double]) =>
        model.predict(rows.map(_.asInstanceOf[Array[Double]]).toArray).toVector
      case other =>
        throw new IllegalArgumentException(
          s"expected arrays of Floats or Doubles, found ${other.fold("none")(_.getClass.getSimpleName)}")
    }
    outputs.asInstanceOf[IndexedSeq[Array[T]]]
  }
}

/** What the constructors of this package take, for those of the Java package. */
private final case class Checkpoint(prefix: String, inputs: IndexedSeq[DataDesc],
    contexts: Array[Context], epoch: Option[Int]) {
  def open[A](
      make: (String, java.util.List[ai.moxie.javaapi.DataDesc], java.util.List[
            ai.moxie.javaapi.Context], Int) => A): A =
    make(prefix, Java.inputs(inputs), Java.list(contexts.toVector.map(_.peer)), epoch.getOrElse(0))
}
