package ai.moxie.spark

import scala.jdk.CollectionConverters._

import org.apache.spark.ml.Estimator
import org.apache.spark.ml.param._
import org.apache.spark.ml.param.shared.{HasLabelCol, HasSeed}
import org.apache.spark.ml.util._
import org.apache.spark.sql.Dataset
import org.apache.spark.sql.types.StructType

import ai.moxie.{Java, ResourceScope, Symbol, javaapi}

/** Trains a network that ends in a loss, such as SoftmaxOutput, on a column of features and one of
  * labels. The executors compute the gradient of each batch between them, and the driver applies
  * the optimizer. The weights depend on the seed, the number of workers and the set of rows, but
  * not on the rows' order or on where and how often a task ran.
  */
final class MoxieEstimator(override val uid: String)
    extends Estimator[MoxieModel]
    with MoxieParams
    with HasLabelCol
    with HasSeed
    with DefaultParamsWritable {

  def this() = this(Identifiable.randomUID("moxie"))

  val network = new Param[String](this, "network", "the symbol, in JSON")
  val dataName = new Param[String](this, "dataName", "the variable that gets the features")
  val featureShape = new IntArrayParam(this, "featureShape",
    "the shape of one row's features; by default one axis, as long as the first row",
    (shape: Array[Int]) => shape.forall(_ > 0))
  val epochs = new IntParam(this, "epochs", "the passes over the data", ParamValidators.gtEq(0))
  val batchSize = new IntParam(this, "batchSize",
    "the rows behind one update, for all workers together", ParamValidators.gt(0))
  val numWorkers = new IntParam(this, "numWorkers",
    "the tasks that share a batch; by default Spark's default parallelism", ParamValidators.gt(0))
  val optimizer = new Param[String](this, "optimizer", "the name of an optimizer")
  val optimizerOptions = optionsParam("optimizerOptions")
  val learningRate = new DoubleParam(this, "learningRate",
    "the learning rate; by default the optimizer's own", ParamValidators.gtEq(0))
  val initializer = new Param[String](this, "initializer", "the name of an initializer")
  val initializerOptions = optionsParam("initializerOptions")
  val initialParameters = new Param[String](this, "initialParameters",
    "a .params file to start from, which may lack parameters or have others")
  val fixedNames = new StringArrayParam(this, "fixedNames", "the parameters that are not trained")
  val metric = new Param[String](this, "metric", "the name of a metric to report for each epoch")

  setDefault(dataName -> "data", epochs -> 10, batchSize -> 128, optimizer -> "adam",
    initializer -> "xavier", seed -> 0L)
  List(optimizerOptions, initializerOptions, fixedNames).foreach(setDefault(_, Array.empty[String]))

  private def optionsParam(name: String) =
    new StringArrayParam(this, name, "texts of the form NAME=VALUE",
      (options: Array[String]) => options.forall(_.contains('=')))

  def setNetwork(value: Symbol): this.type = set(network, value.toJson)
  def setNetwork(value: javaapi.Symbol): this.type = set(network, value.toJson)
  def setDataName(value: String): this.type = set(dataName, value)
  def setFeatureShape(value: Array[Int]): this.type = set(featureShape, value.clone)
  def setFeaturesCol(value: String): this.type = set(featuresCol, value)
  def setLabelCol(value: String): this.type = set(labelCol, value)
  def setOutputCol(value: String): this.type = set(outputCol, value)
  def setPredictionCol(value: String): this.type = set(predictionCol, value)
  def setPredictionBatchSize(value: Int): this.type = set(predictionBatchSize, value)
  def setEpochs(value: Int): this.type = set(epochs, value)
  def setBatchSize(value: Int): this.type = set(batchSize, value)
  def setNumWorkers(value: Int): this.type = set(numWorkers, value)
  def setOptimizer(value: String): this.type = set(optimizer, value)
  def setOptimizerOptions(value: Array[String]): this.type = set(optimizerOptions, value.clone)
  def setLearningRate(value: Double): this.type = set(learningRate, value)
  def setInitializer(value: String): this.type = set(initializer, value)
  def setInitializerOptions(value: Array[String]): this.type = set(initializerOptions, value.clone)
  def setInitialParameters(value: String): this.type = set(initialParameters, value)
  def setFixedNames(value: Array[String]): this.type = set(fixedNames, value.clone)
  def setMetric(value: String): this.type = set(metric, value)
  def setSeed(value: Long): this.type = set(seed, value)

  override def copy(extra: ParamMap): MoxieEstimator = defaultCopy(extra)

  override def transformSchema(schema: StructType): StructType = {
    if (labelName.nonEmpty) NumberColumn.locate($(labelCol), schema)
    scoredSchema(schema)
  }

  private def labelName: Option[String] = ResourceScope.using() {
    require(isSet(network), "expected a call of setNetwork, found none")
    val names =
      javaapi.Symbol.fromJson($(network)).listArguments.asScala.filter(_.endsWith("label"))
    require(names.size <= 1, s"expected at most one label, found ${names.mkString(", ")}")
    names.headOption
  }

  override def fit(dataset: Dataset[_]): MoxieModel = {
    transformSchema(dataset.schema)
    val spark = dataset.sparkSession
    val columns = $(featuresCol) +: labelName.map(_ => $(labelCol)).toList
    val table = dataset.select(columns.map(name => dataset(s"`${name.replace("`", "``")}`")): _*)
    val shape = get(featureShape).getOrElse {
      val first = table.head(1).headOption.getOrElse(Shards.refuseEmpty($(featuresCol)))
      Array(NumberColumn.sizeOf($(featuresCol), first.get(0)))
    }
    val recipe = Recipe($(network), Input($(dataName), $(featuresCol), shape), labelName,
      $(labelCol), $(fixedNames), get(metric))
    val start = get(initialParameters).map(new Store(spark).read)

    val (trained, history) = PrivateDevice.seeded($(seed)) { device =>
      ResourceScope.using() {
        val rate = get(learningRate).map("learning_rate" -> _.toString)
        val weights = new Weights(
          recipe,
          device,
          start,
          javaapi.Initializer.create($(initializer), Java.map(options(initializerOptions))),
          javaapi.Optimizer.create($(optimizer), Java.map(options(optimizerOptions) ++ rate))
        )
        val workers = get(numWorkers).getOrElse(spark.sparkContext.defaultParallelism)
        val history = Shards.using(table.rdd, recipe.columns, workers, $(seed)) { shards =>
          new Training(recipe, shards, weights).run($(epochs), $(batchSize))
        }
        (weights.toNetwork, history)
      }
    }
    copyValues(new MoxieModel(uid, trained, history).setParent(this))
  }

  private def options(param: StringArrayParam) =
    $(param).toList.map(text => text.takeWhile(_ != '=') -> text.dropWhile(_ != '=').tail)
}

object MoxieEstimator extends DefaultParamsReadable[MoxieEstimator] {
  // Java sees the result's type only if it is declared here.
  override def load(path: String): MoxieEstimator = super.load(path)
}
