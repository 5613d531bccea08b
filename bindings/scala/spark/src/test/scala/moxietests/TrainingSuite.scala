package moxietests

import org.apache.spark.ml.linalg.{Vectors, Vector => Features}
import org.apache.spark.mllib.linalg.{Vectors => OldVectors}
import org.apache.spark.mllib.regression.LabeledPoint
import org.apache.spark.sql.functions.{array, col, lit, when}
import org.apache.spark.sql.{Column, DataFrame}

import ai.moxie._
import ai.moxie.io.NDArrayIter
import ai.moxie.module.{FitParams, Module}
import ai.moxie.optimizer.{BuiltinOptimizer, SGD}
import ai.moxie.spark.{MXNet, MXNetModel}

class TrainingSuite extends SparkSuite {

  /** Three steps on all the points, from the weights in the file "start". */
  private def trainAlone(network: Symbol, optimizer: Optimizer, fixed: Set[String]) = {
    val batches = new NDArrayIter(Vector(NDArray.array(pointFeatures, Shape(points.size, 2))),
      Vector(NDArray.array(points.map(_._2.toFloat).toArray, Shape(points.size))), points.size)
    val module = new Module(network, fixedParamNames = Some(fixed))
    module.bind(batches.provideDataDesc, Some(batches.provideLabelDesc))
    module.initParams(new Xavier)
    module.saveParams(file("start"))
    module.fit(batches, numEpoch = 3, fitParams = new FitParams().setOptimizer(optimizer))
    module.saveParams(file("end"))
    NDArray.load2Map(file("end"))
  }

  // Ten workers' gradients are added in two levels.
  for ((workers, kind) <- List(3 -> "adam", 10 -> "sgd"))
    test(s"$workers workers with $kind end as one module does on the joined batch") {
      val slow = Symbol.Variable("slow_bias", Map("__lr_mult__" -> "0.5", "__wd_mult__" -> "2"))
      val network = classify(Symbol.api.FullyConnected(Some(hidden), bias = Some(slow),
          num_hidden = 4, name = "slow"))
      val schedule = Map("lr_scheduler" -> "factor", "step" -> "1", "factor" -> "0.5")
      val optimizer = new BuiltinOptimizer(kind, 0.125f, wd = 0.25f, options = schedule)
      val expected = trainAlone(network, optimizer, Set("fc1_bias"))

      val model = estimator(network)
        .setNumWorkers(workers)
        .setEpochs(3)
        .setOptimizer(kind)
        .setLearningRate(0.125)
        .setOptimizerOptions("wd=0.25" +: schedule.map { case (k, v) => s"$k=$v" }.toArray)
        .setFixedNames(Array("fc1_bias"))
        .setInitialParameters(file("start"))
        .fit(table())
      val found = parameters(model)
      assert(found.keySet == expected.keySet)
      for ((name, array) <- expected) assertClose(found(name).toArray, array.toArray)
    }

  test("a moving mean is that of the joined batch") {
    val network = classify(Symbol.api.BatchNorm(Some(data), name = "norm"))
    val expected = trainAlone(network, new SGD, Set.empty)("aux:norm_moving_mean").toArray
    val found = parameters(estimator(network).setNumWorkers(3).setEpochs(3).fit(table()))
    assert(expected.forall(_.abs > 1e-3))
    assertClose(found("aux:norm_moving_mean").toArray, expected)
  }

  test("an epoch has each row once, even with repeated rows and more workers than a batch has") {
    val counts = List(1, 2, 3, 1, 6)
    val rows = counts.zipWithIndex.flatMap { case (count, i) =>
      List.fill(count)(Vectors.sparse(counts.size, List(i -> -1.0)) -> 0.0)
    }
    // Each row adds 1 to one weight. This network has no label.
    val model = estimator(Symbol.api.MakeLoss(Some(dense(data, 1, "count"))))
      .setNumWorkers(3)
      .setBatchSize(2)
      .setEpochs(2)
      .setInitializer("zeros")
      .setOptimizer("sgd")
      .setOptimizerOptions(Array("learning_rate=1", "rescale_grad=1"))
      .fit(table(rows).drop("label"))
    assert(parameters(model)("arg:count_weight") == counts.map(2f * _))
  }

  test("the seed decides the weights, whatever the rows' order, and the caller's is left alone") {
    val dropping = estimator(classify(Symbol.api.Dropout(Some(hidden)))).setBatchSize(25)
    val draws = Random.uniform(0, 1, Shape(4)).toArray.toSeq
    Random.seed(1)
    val first = parameters(dropping.fit(table()))
    assert(Random.uniform(0, 1, Shape(4)).toArray.toSeq == draws)
    assert(parameters(dropping.fit(table(points.reverse).repartition(3))) == first)
    assert(parameters(dropping.setSeed(1).fit(table())) != first)
    assert(spark.sparkContext.getPersistentRDDs.isEmpty)
  }

  test("a regression learns several numbers from a column of arrays") {
    val numbers = spark.range(64).select((col("id") / 32 - 1).as("x"))
    val rows = numbers.withColumn("y", array(col("x") * 2, lit(1.0)))
    val model = estimator(Symbol.api.LinearRegressionOutput(Some(dense(data, 2, "fc"))))
      .setFeaturesCol("x")
      .setLabelCol("y")
      .setOptimizer("sgd")
      .setLearningRate(3)
      .setEpochs(20)
      .setMetric("mse")
      .fit(rows)
    assert(model.history.length == 20 && model.history.head > 0.1 && model.history.last < 1e-6)
    assert(Vectors.sqdist(model.predictOutput(Vectors.dense(3)), Vectors.dense(6, 1)) < 1e-6)
  }

  test("bad rows name their column") {
    def fit(rows: DataFrame) =
      estimator().setFeaturesCol("x").setLabelCol("y").setMetric("acc").fit(rows.toDF("x", "y"))
    def withFeatures(last: Features) = fit(table(points :+ (last -> 0.0)))
    def withLabel(label: Column) = fit(table().withColumn("label", label))

    assertFails("column 'x': expected numbers, found null")(withFeatures(null))
    assertFails("column 'x': expected 2 numbers, found 3")(withFeatures(Vectors.zeros(3)))
    assertFails("column 'x': expected finite float32 numbers, found 1.0E300 at position 1")(
      withFeatures(Vectors.dense(0, 1e300)))
    assertFails("column 'x': expected rows to train on")(fit(table(Nil)))
    assertFails("column 'y': expected numbers, found null")(withLabel(when(col("label") > 0, 1)))
    assertFails("column 'y': expected 1 number, found 2")(withLabel(col("features")))
    assertFails("column 'y': expected labels that suit the metric acc")(withLabel(lit(2)))
    assertFails("column 'y': expected a vector, an array of numbers or a number, found string")(
      withLabel(lit("yes")))
    assert(spark.sparkContext.getPersistentRDDs.isEmpty)
  }

  test("bad settings are refused") {
    assertFails("column 'y': expected it in the data")(estimator().setLabelCol("y").fit(table()))
    assertFails("column 'label': expected a new name")(
      estimator().setOutputCol("label").fit(table()))
    assertFails("column 'features': expected a shape that fits the network, found (2)")(
      estimator(classify(Symbol.api.Convolution(Some(data), kernel = Shape(3, 3), num_filter = 1)))
        .fit(table()))
    assertFails("expected a dataName among")(estimator().setDataName("x").fit(table()))
    assertFails("adan")(estimator().setOptimizer("adan").fit(table()))
    NDArray.save(file("other"), Map("arg:other_weight" -> NDArray.ones(1)))
    assertFails("initialParameters: expected some of")(
      estimator().setInitialParameters(file("other")).fit(table()))
    assertFails("epoch 1, batch 1: expected a finite gradient of fc")(
      estimator(classify(Symbol.api.sqrt(Some(data)))).fit(table()))
  }

  test("a program with MXNet's names trains, saves and predicts") {
    val context = spark.sparkContext
    val rows = context.parallelize(points.map { case (features, label) =>
        LabeledPoint(label, OldVectors.fromML(features))
      }, 2)
    new MXNet()
      .setBatchSize(16)
      .setLabelName("softmax_label")
      .setContext(Context.cpu())
      .setDimension(Shape(2))
      .setNetwork(classify(data))
      .setNumEpoch(6)
      .setNumServer(1)
      .setNumWorker(2)
      .fit(rows)
      .save(context, file("old"))
    val model = MXNetModel.load(context, file("old"))

    val scores = model.predict(rows.map(_.features)).collect().flatMap(_.head.get.toArray)
    assertClose(scores, outputs(model.model.transform(table())))
    val alone = model.predict(OldVectors.fromML(points.head._1)).head.get
    assert(alone.shape == Shape(1, 2))
    assertClose(alone.toArray, scores.take(2))
  }
}
