package ai.moxie.spark

import java.nio.charset.StandardCharsets.UTF_8

import org.apache.spark.SparkContext
import org.apache.spark.ml.Model
import org.apache.spark.ml.linalg.{Vector, Vectors}
import org.apache.spark.ml.param.ParamMap
import org.apache.spark.ml.util._
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.{DataFrame, Dataset, Encoders, Row, SparkSession}

/** Scores a column of features, in batches, with one copy of the weights in each executor. It adds
  * the network's first output as a vector, and a prediction: the position of the largest of those
  * numbers, or the number itself if there is only one.
  *
  * @param history
  *   the metric's mean in each epoch of training. It is not saved
  */
final class MoxieModel private (override val uid: String, shared: SharedNetwork,
    val history: Array[Double])
    extends Model[MoxieModel]
    with MoxieParams
    with MLWritable {

  private[spark] def this(uid: String, network: Network, history: Array[Double]) = {
    this(uid, new SharedNetwork(network), history)
    // A network that cannot run fails here, and not in some task.
    network.outputSize
  }

  private[spark] def network = shared.value

  def setFeaturesCol(value: String): this.type = set(featuresCol, value)
  def setOutputCol(value: String): this.type = set(outputCol, value)
  def setPredictionCol(value: String): this.type = set(predictionCol, value)
  def setPredictionBatchSize(value: Int): this.type = set(predictionBatchSize, value)

  /** The shape of one row's features. */
  def featureShape: Array[Int] = network.featureShape.clone

  /** The first output for one row, computed in this process. */
  def predictOutput(features: Vector): Vector =
    MoxieModel.vectorOf(network.predict(List(reader.read(features))).next())

  private[spark] def reader = NumberColumn($(featuresCol), network.featureSize)
  private[spark] def broadcast(context: SparkContext) = shared.broadcast(context)

  override def copy(extra: ParamMap): MoxieModel =
    copyValues(new MoxieModel(uid, shared, history), extra).setParent(parent)

  override def transformSchema(schema: StructType): StructType = scoredSchema(schema)

  override def transform(dataset: Dataset[_]): DataFrame = {
    val encoder = Encoders.row(transformSchema(dataset.schema))
    // Only these reach the tasks. The model itself would take the weights along to each.
    val sent = broadcast(dataset.sparkSession.sparkContext)
    val (features, position) = (reader, NumberColumn.locate($(featuresCol), dataset.schema))
    val (hasOutput, hasPrediction) = ($(outputCol).nonEmpty, $(predictionCol).nonEmpty)
    val size = $(predictionBatchSize)
    val score = (rows: Iterator[Row]) =>
      rows.grouped(size).flatMap { batch =>
        val outputs = sent.value.predict(batch.map(row => features.read(row.get(position))))
        batch.iterator.zip(outputs.map(MoxieModel.vectorOf)).map { case (row, output) =>
          val prediction = if (output.size == 1) output(0) else output.argmax.toDouble
          Row.fromSeq(
            row.toSeq ++ Option.when(hasOutput)(output) ++ Option.when(hasPrediction)(prediction))
        }
      }
    dataset.toDF().mapPartitions(score)(encoder)
  }

  override def write: MLWriter = new SavedModel.Writer(this)
}

object MoxieModel extends MLReadable[MoxieModel] {
  override def read: MLReader[MoxieModel] = new SavedModel.Reader

  // Java sees the result's type only if it is declared here.
  override def load(path: String): MoxieModel = super.load(path)

  /** Reads PREFIX-symbol.json and PREFIX-EPOCH.params, from any file system that Spark knows.
    *
    * @param featureShape
    *   that of the input `dataName`, without the batch axis
    */
  def fromCheckpoint(spark: SparkSession, prefix: String, epoch: Int, dataName: String,
      featureShape: Array[Int]): MoxieModel = {
    val store = new Store(spark)
    val symbolJson = new String(store.read(s"$prefix-symbol.json"), UTF_8)
    val parameters = store.read(s"$prefix-${epoch.toString.reverse.padTo(4, '0').reverse}.params")
    Store.blaming(prefix) {
      val network = new Network(symbolJson, parameters, dataName, featureShape.clone)
      new MoxieModel(Identifiable.randomUID("moxie"), network, Array.empty[Double])
    }
  }

  private def vectorOf(values: Array[Float]) = Vectors.dense(values.map(_.toDouble))
}
