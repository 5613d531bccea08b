package ai.moxie.spark

import scala.annotation.unused

import org.apache.spark.SparkContext
import org.apache.spark.mllib.linalg.Vector
import org.apache.spark.mllib.regression.LabeledPoint
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.SparkSession

import ai.moxie.{Context, NDArray, Shape, Symbol}

/** Training on an RDD, under the names of MXNet's package. A [[MoxieEstimator]] does the work. */
final class MXNet extends Serializable {
  private var workerBatchSize = 128
  private val estimator = new MoxieEstimator()
    .setNumWorkers(1)
    .setOptimizer("sgd")
    .setOptimizerOptions(Array("learning_rate=0.01", "momentum=0.9", "wd=0.00001"))
    .setInitializerOptions(Array("factor_type=in", "magnitude=2.34"))

  private def after(@unused change: Any): this.type = this

  /** Sets each worker's part of a batch. */
  def setBatchSize(batchSize: Int): this.type = after { workerBatchSize = batchSize }
  def setNumEpoch(numEpoch: Int): this.type = after(estimator.setEpochs(numEpoch))
  def setDimension(dimension: Shape): this.type =
    after(estimator.setFeatureShape(dimension.toArray))
  def setNetwork(network: Symbol): this.type = after(estimator.setNetwork(network))
  def setNumWorker(numWorker: Int): this.type = after(estimator.setNumWorkers(numWorker))
  def setDataName(name: String): this.type = after(estimator.setDataName(name))

  def setContext(ctx: Array[Context]): this.type = after(require(ctx.forall(_.deviceType != "gpu"),
      "training on Spark is not implemented for GPUs"))

  /** The label is the variable whose name ends in "label". */
  def setLabelName(name: String): this.type =
    after(require(name.endsWith("label"), s"expected a name that ends in label, found $name"))

  /** Has no effect, since there are no servers to start. Nor have the next three. */
  def setNumServer(@unused numServer: Int): this.type = this
  def setTimeout(@unused timeout: Int): this.type = this
  def setExecutorJars(@unused jars: String): this.type = this
  def setJava(@unused java: String): this.type = this

  def fit(data: RDD[LabeledPoint]): MXNetModel = {
    val table = MXNetModel
      .session(data.sparkContext)
      .createDataFrame(data.map(point => point.features.asML -> point.label))
      .toDF("features", "label")
    val rows = Math.multiplyExact(workerBatchSize, estimator.getOrDefault(estimator.numWorkers))
    new MXNetModel(estimator.setBatchSize(rows).fit(table))
  }
}

/** What [[MXNet]] trains. Each result holds the network's first output. */
final class MXNetModel private[spark] (val model: MoxieModel) extends Serializable {

  /** Gives an array for each batch of each partition. */
  def predict(data: RDD[Vector]): RDD[Array[MXNDArray]] = {
    val (sent, features) = (model.broadcast(data.sparkContext), model.reader)
    val size = model.getPredictionBatchSize
    data.mapPartitions(_.grouped(size).map(MXNetModel.predict(sent.value, features, _)))
  }

  def predict(data: Vector): Array[MXNDArray] =
    MXNetModel.predict(model.network, model.reader, List(data))

  def save(sc: SparkContext, path: String): Unit =
    model.write.session(MXNetModel.session(sc)).save(path)
}

object MXNetModel {
  def load(sc: SparkContext, path: String): MXNetModel =
    new MXNetModel(MoxieModel.read.session(session(sc)).load(path))

  private[spark] def session(context: SparkContext) =
    SparkSession.builder().config(context.getConf).getOrCreate()

  private def predict(network: Network, features: NumberColumn, rows: Seq[Vector]) = {
    val outputs = network.predict(rows.map(row => features.read(row.asML)))
    Array(new MXNDArray(outputs.flatten.toArray, Shape(rows.size, network.outputSize)))
  }
}

/** The numbers of an array, in a form that Spark can send. */
final class MXNDArray private[spark] (values: Array[Float], shape: Shape) extends Serializable {

  /** A new array with them. */
  def get: NDArray = NDArray.array(values, shape)
}
