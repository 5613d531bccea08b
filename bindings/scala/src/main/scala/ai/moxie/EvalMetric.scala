package ai.moxie

/** Measures how well outputs fit their labels. One of your own adds to `sumMetric` and `numInst`.
  */
abstract class EvalMetric(protected val name: String) {
  protected var numInst: Int = 0
  protected var sumMetric: Double = 0

  /** Adds a batch. `fit` and `score` cut the padding off first, and dispose of the arrays
    * afterwards.
    */
  def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit

  def reset(): Unit = {
    numInst = 0
    sumMetric = 0
  }

  /** Names, and their values since the last reset. */
  def get: (Array[String], Array[Float]) = (Array(name), Array((sumMetric / numInst).toFloat))

  private[moxie] def peer: javaapi.Metric = new javaapi.Metric {
    def name: String = EvalMetric.this.name
    def reset(): Unit = EvalMetric.this.reset()
    def update(
        labels: java.util.List[javaapi.NDArray], outputs: java.util.List[javaapi.NDArray]): Unit =
      EvalMetric.this
        .update(Java.seq(labels).map(NDArray.lent), Java.seq(outputs).map(NDArray.lent))

    // Results are read from the Scala object, so no batch need wait for them.
    def get: Double = Double.NaN
  }

  private[moxie] def report: String = {
    val (names, values) = get
    names.zip(values).map { case (name, value) => s"$name=$value" }.mkString(" ")
  }
}

/** One of the library's metrics by its name there, such as "cross-entropy", with its options. */
class BuiltinMetric(name: String, kind: String, options: (String, Any)*) extends EvalMetric(name) {
  private val native =
    javaapi.ResourceScope.detach(javaapi.Metric.create(kind, Java.options(options)))

  def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit =
    native.update(Java.arrays(labels), Java.arrays(preds))

  override def reset(): Unit = native.reset()
  override def get: (Array[String], Array[Float]) = (Array(name), Array(native.get.toFloat))

  // A subclass may override anything, and so has to be called back.
  override private[moxie] def peer = if (BuiltinMetric.Own(getClass)) native else super.peer
}

private object BuiltinMetric {
  private val Own = Set[Class[_]](classOf[BuiltinMetric], classOf[Accuracy], classOf[TopKAccuracy],
    classOf[F1], classOf[Perplexity], classOf[MAE], classOf[MSE], classOf[RMSE])
}

/** The share of labels that have the highest score. */
class Accuracy extends BuiltinMetric("accuracy", "accuracy")

/** The share of labels among the `topK` highest scores. */
class TopKAccuracy(topK: Int)
    extends BuiltinMetric("top_k_accuracy", "top_k_accuracy", "top_k" -> topK)

/** The F1 score of class 1, for two classes. */
class F1 extends BuiltinMetric("f1", "f1")

class Perplexity(ignoreLabel: Option[Int] = None, axis: Int = -1)
    extends BuiltinMetric("Perplexity", "perplexity", "ignore_label" -> ignoreLabel, "axis" -> axis)

class MAE extends BuiltinMetric("mae", "mae")
class MSE extends BuiltinMetric("mse", "mse")
class RMSE extends BuiltinMetric("rmse", "rmse")

/** The mean of a function of each label and its output. */
class CustomMetric(fEval: (NDArray, NDArray) => Float, name: String) extends EvalMetric(name) {
  def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit = {
    require(labels.size == preds.size,
      s"$name: expected a label for each of ${preds.size} outputs, found ${labels.size}")
    for ((label, pred) <- labels.zip(preds)) {
      sumMetric += fEval(label, pred)
      numInst += 1
    }
  }
}

/** Several metrics at once. */
class CompositeEvalMetric extends EvalMetric("composite") {
  private var metrics = Vector.empty[EvalMetric]

  def add(metric: EvalMetric): Unit = metrics :+= metric
  def getMetric(index: Int): EvalMetric = metrics(index)

  def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit =
    metrics.foreach(_.update(labels, preds))
  override def reset(): Unit = metrics.foreach(_.reset())

  override def get: (Array[String], Array[Float]) = {
    val (names, values) = metrics.map(_.get).toArray.unzip
    (names.flatten, values.flatten)
  }
}
