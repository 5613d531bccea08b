import org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator
import org.apache.spark.ml.feature.{StandardScaler, StringIndexer, VectorAssembler}
import org.apache.spark.ml.{Pipeline, PipelineModel}
import org.apache.spark.sql.SparkSession

import ai.moxie.Symbol
import ai.moxie.spark.MoxieEstimator

/** Learns one column of a CSV file from all the others, which are numbers. It saves the pipeline,
  * loads it again, and prints its accuracy on rows that it has not seen.
  */
object ClassifyTable {
  private def network(classes: Int): Symbol = {
    val hidden = Symbol.api.FullyConnected(Some(Symbol.Variable("data")), num_hidden = 64)
    val scores =
      Symbol.api.FullyConnected(Some(Symbol.api.relu(Some(hidden))), num_hidden = classes)
    Symbol.api.SoftmaxOutput(Some(scores), name = "softmax")
  }

  def main(args: Array[String]): Unit = args match {
    case Array(file, target, folder) => run(file, target, folder)
    case _                           => sys.error("usage: ClassifyTable CSV COLUMN MODEL")
  }

  private def run(file: String, target: String, folder: String): Unit = {
    val spark = SparkSession.builder().appName("ClassifyTable").getOrCreate()
    val table = spark.read.option("header", true).option("inferSchema", true).csv(file)
    val parts = table.randomSplit(Array(0.8, 0.2), seed = 1)

    val classes = new StringIndexer().setInputCol(target).setOutputCol("class_index").fit(table)
    val stages = Array(
      classes,
      new VectorAssembler().setInputCols(table.columns.filter(_ != target)).setOutputCol("raw"),
      new StandardScaler().setInputCol("raw").setOutputCol("features").setWithMean(true),
      new MoxieEstimator()
        .setNetwork(network(classes.labelsArray.head.length))
        .setLabelCol(classes.getOutputCol)
        .setBatchSize(256)
        .setLearningRate(0.02)
        .setMetric("accuracy")
    )
    new Pipeline().setStages(stages).fit(parts(0)).write.overwrite().save(folder)

    val accuracy = new MulticlassClassificationEvaluator()
      .setLabelCol(classes.getOutputCol)
      .setMetricName("accuracy")
    println(s"accuracy ${accuracy.evaluate(PipelineModel.load(folder).transform(parts(1)))}")
    spark.stop()
  }
}
