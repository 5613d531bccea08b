package moxietests

import java.nio.file.{Files, Path}
import java.util.Comparator

import org.apache.spark.ml.linalg.{Vector, Vectors}
import org.apache.spark.sql.{DataFrame, SparkSession}
import org.scalatest.Outcome
import org.scalatest.funsuite.AnyFunSuite

import ai.moxie._
import ai.moxie.spark.{MoxieEstimator, MoxieModel}

/** Gives each test a folder and the one session, which runs two tasks at once. */
abstract class SparkSuite extends AnyFunSuite {
  private var folder: Path = _

  val spark: SparkSession = SparkSuite.session

  override def withFixture(test: NoArgTest): Outcome = {
    Random.seed(1)
    folder = Files.createTempDirectory("moxie")
    try ResourceScope.using()(test())
    finally Files.walk(folder).sorted(Comparator.reverseOrder[Path]).forEach(Files.delete(_))
  }

  def file(name: String): String = folder.resolve(name).toString

  def assertClose(found: Array[Float], expected: Array[Float]): Unit = {
    assert(found.length == expected.length)
    for ((value, wanted) <- found.zip(expected)) assert((value - wanted).abs < 1e-5)
  }

  def assertFails(words: String)(code: => Any): Unit = {
    val message = intercept[Exception](code).getMessage
    assert(message.contains(words), message)
  }

  def data: Symbol = Symbol.Variable("data")
  def dense(input: Symbol, units: Int, name: String): Symbol =
    Symbol.api.FullyConnected(Some(input), num_hidden = units, name = name)
  def hidden: Symbol = Symbol.api.tanh(Some(dense(data, 8, "fc1")))
  def classify(input: Symbol): Symbol =
    Symbol.api.SoftmaxOutput(Some(dense(input, 2, "fc2")), name = "softmax")

  /** 101 points, each labelled by the side of a line that it is on. */
  val points: Seq[(Vector, Double)] = {
    val random = new scala.util.Random(1)
    List.fill(101) {
      val (x, y) = (random.nextGaussian(), random.nextGaussian())
      Vectors.dense(x, y) -> (if (x + y > 0) 1.0 else 0.0)
    }
  }
  def pointFeatures: Array[Float] = points.flatMap(_._1.toArray).map(_.toFloat).toArray

  def table(rows: Seq[(Vector, Double)] = points): DataFrame =
    spark.createDataFrame(rows).toDF("features", "label")

  def estimator(network: Symbol = classify(hidden)): MoxieEstimator =
    new MoxieEstimator().setNetwork(network).setEpochs(1)

  def outputs(scored: DataFrame): Array[Float] =
    scored.select("output").collect().flatMap(_.getAs[Vector](0).toArray.map(_.toFloat))

  def parameters(model: MoxieModel): Map[String, Seq[Float]] = {
    model.write.overwrite().save(file("parameters"))
    NDArray.load2Map(file("parameters/model-0000.params")).view.mapValues(_.toArray.toSeq).toMap
  }
}

object SparkSuite {
  private lazy val session = SparkSession
    .builder()
    .master("local[2]")
    .config("spark.ui.enabled", "false")
    .config("spark.log.level", "OFF") // many tests make tasks fail
    .config("spark.sql.shuffle.partitions", "2")
    .getOrCreate()
}
