package moxietests

import java.io.File
import java.nio.file.{Files, Path}

import org.apache.spark.ml.feature.StandardScaler
import org.apache.spark.ml.linalg.{Vectors, Vector => Features}
import org.apache.spark.ml.param.ParamMap
import org.apache.spark.ml.{Pipeline, PipelineModel}
import org.apache.spark.sql.functions.{array, col, lit, when}

import ai.moxie._
import ai.moxie.infer.Predictor
import ai.moxie.spark.{MoxieEstimator, MoxieModel}

class ModelSuite extends SparkSuite {

  private def linear(weight: NDArray, featureShape: Int*) = {
    Model.saveCheckpoint(file("net"), 12, dense(data, weight.shape(0), "fc"),
      Map("fc_weight" -> weight, "fc_bias" -> NDArray.zeros(weight.shape(0))), Map.empty)
    MoxieModel.fromCheckpoint(spark, file("net"), 12, "data", featureShape.toArray)
  }

  private def stored(name: String) = Path.of(getClass.getResource(s"/saved/$name").toURI).toString

  /** A copy of the stored model, with one file changed. */
  private def damaged(name: String)(change: Array[Byte] => Array[Byte]) = {
    MoxieModel.load(stored("model-1")).write.overwrite().save(file("damaged"))
    val path = Path.of(file("damaged"), name)
    Files.write(path, change(Files.readAllBytes(path)))
    Files.delete(path.resolveSibling(s".${path.getFileName}.crc"))
    file("damaged")
  }

  test("a pipeline is saved, trained, saved again, and scores as a predictor does") {
    val scaler = new StandardScaler().setInputCol("raw").setOutputCol("features")
    val moxie = estimator().setEpochs(4).setBatchSize(32).setLearningRate(0.1)
    new Pipeline().setStages(Array(scaler, moxie.setPredictionBatchSize(7))).save(file("recipe"))
    val rows = table().withColumnRenamed("features", "raw")
    Pipeline.load(file("recipe")).fit(rows).save(file("fitted"))
    val scored = PipelineModel.load(file("fitted")).transform(rows)

    assert(scored.columns.toList == List("raw", "label", "features", "output", "prediction"))
    assert(scored.where("prediction != label").count() < 6)
    val features = scored.collect().flatMap(_.getAs[Features]("features").toArray).map(_.toFloat)
    val predictor = new Predictor(file(s"fitted/stages/1_${moxie.uid}/model"),
      Vector(DataDesc("data", Shape(1, 2))))
    assertClose(outputs(scored), predictor.predict(Vector(features)).head)
  }

  test("one output is the prediction, and a column without a name is left out") {
    val model = linear(NDArray.array(Array(1f, 10f), Shape(1, 2)), 2, 1).setOutputCol("")
    val rows = spark.range(3).select(array(col("id"), lit(2L)).as("features"))
    val scored = model.transform(rows)
    assert(scored.columns.toList == List("features", "prediction"))
    assert(scored.collect().map(_.getDouble(1)).toList == List(20, 21, 22))
    assert(model.transform(rows.where("false")).count() == 0)
  }

  test("bad rows name their column") {
    val model = linear(NDArray.ones(1, 2), 2).setFeaturesCol("x")
    def score(last: Features) = model.transform(table(points :+ (last -> 0.0)).toDF("x", "y"))
    assertFails("column 'x': expected numbers, found null")(score(null).collect())
    assertFails("column 'x': expected 2 numbers, found 1")(score(Vectors.zeros(1)).collect())
    val holed = spark.range(2).select(array(col("id"), when(col("id") > 0, 1)).as("x"))
    assertFails("column 'x': expected numbers, found null at position 1")(
      model.transform(holed).collect())
    assertFails("column 'x': expected it in the data")(model.transform(table()))
    assertFails(s"cannot load ${file("net")}")(linear(NDArray.ones(1, 2), 3))
  }

  test("tasks, tables and copies of a model share its weights") {
    val model = linear(NDArray.ones(1024, 1024), 1024)
    val rows = table(List.fill(32)(Vectors.zeros(1024) -> 0.0))
    model.transform(rows.limit(16)).collect()
    val before = javaapi.Moxie.liveBytes
    for (_ <- 1 to 2) assert(model.copy(ParamMap.empty).transform(rows).collect().length == 32)
    assert(javaapi.Moxie.liveBytes - before < (1 << 20))
  }

  test("version 1 of the saved formats loads") {
    val model = MoxieModel.load(stored("model-1"))
    val row = model.transform(table(List(Vectors.dense(1, 10) -> 0.0)).toDF("x", "y")).head()
    assert(row.getAs[Features]("scores") == Vectors.dense(21, 43))
    assert(row.getAs[Double]("prediction") == 1 && model.getPredictionBatchSize == 5)

    val recipe = MoxieEstimator.load(stored("estimator-1"))
    assert(recipe.fit(table()).history.length == 2)
  }

  test("a newer or damaged model is refused") {
    def edited(from: String, to: String) =
      MoxieModel.load(damaged("metadata/part-00000")(new String(_).replace(from, to).getBytes))
    assertFails("expected version 1 of the format, found 2")(edited("\"formatVersion\":1",
        "\"formatVersion\":2"))
    assertFails("expected a valid dataName")(edited("dataName", "name"))
    assertFails(s"cannot load ${file("damaged")}")(
      MoxieModel.load(damaged("model-0000.params")(_.dropRight(9))))
    assertFails("expected the class ai.moxie.spark.MoxieModel")(
      MoxieModel.load(stored("estimator-1")))
  }

  test("a save replaces a model only when asked to, and leaves nothing else") {
    val model = MoxieModel.load(stored("model-1"))
    def savedSize = MoxieModel.load(file("m")).getPredictionBatchSize
    model.save(file("m"))
    assertFails("exists")(model.setPredictionBatchSize(6).save(file("m")))
    assert(savedSize == 5)
    model.write.overwrite().save(file("m"))
    assert(savedSize == 6 && new File(file("")).list.toList == List("m"))
  }
}
