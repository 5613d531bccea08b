package moxietests

import java.util.concurrent.CancellationException

import scala.collection.immutable.ListMap
import scala.collection.mutable

import ai.moxie._
import ai.moxie.io.{NDArrayIter, PrefetchingIter, ResizeIter}
import ai.moxie.module._
import ai.moxie.optimizer._

class ModuleSuite extends Suite {
  private def settings = new FitParams().setOptimizer(new Adam(0.05f)).setInitializer(new Xavier)
  private def accuracy(module: BaseModule, data: DataIter) =
    module.score(data, new Accuracy).get._2(0)

  /** In the oldest style: shapes in place of descriptions. */
  private class Listed(all: IndexedSeq[DataBatch]) extends DataIter {
    private var done = 0
    override def reset(): Unit = done = 0
    override def hasNext: Boolean = done < all.size
    override def next(): DataBatch = { done += 1; all(done - 1) }
    override def batchSize: Int = all.head.data.head.shape(0)
    override def getData(): IndexedSeq[NDArray] = all(done - 1).data
    override def getLabel(): IndexedSeq[NDArray] = all(done - 1).label
    override def getIndex(): IndexedSeq[Long] = null
    override def getPad(): Int = 0
    override def provideData: ListMap[String, Shape] = ListMap("data" -> all.head.data.head.shape)
    override def provideLabel: ListMap[String, Shape] = ListMap("softmax_label" -> Shape(batchSize))
    override def provideDataDesc: IndexedSeq[DataDesc] = null
    override def provideLabelDesc: IndexedSeq[DataDesc] = null
  }

  test("iterators") {
    val rows = new NDArrayIter(IndexedSeq(matrix(3)(1, 2, 3)), IndexedSeq(vector(4, 5, 6)), 2)
    assert(rows.provideData == ListMap("data" -> Shape(2, 1)) &&
      rows.provideLabelDesc.head.name == "label")
    assert(rows.map(batch => (batch.label.head.toArray.toList, batch.pad)).toList ==
      List((List(4, 5), 0), (List(6, 4), 1)))
    assertThrows[NoSuchElementException](rows.next())
    assert(new ResizeIter(rows, 5).size == 5)
    val shuffled =
      new NDArrayIter(IndexedSeq(NDArray.arange(20)), dataBatchSize = 20, shuffle = true)
        .next()
        .data
        .head
        .toArray
        .toList
    assert(shuffled != shuffled.sorted && shuffled.sorted == (0 until 20))
    val two = new NDArrayIter.Builder()
      .addData("a", vector(1, 2, 3))
      .addData("b", vector(4, 5, 6))
      .setBatchSize(2)
      .setLastBatchHandle("discard")
      .build()
    assert(two.provideData.keys.toList == List("a", "b") && two.size == 1)

    val csv = IO.CSVIter(Map("data_csv" -> write("rows.csv", "1.5,2\n3,4\n"), "data_shape" -> "(2)",
        "batch_size" -> "1", "data_name" -> "x"))
    assert(csv.provideDataDesc == List(DataDesc("x", Shape(1, 2))) && csv.batchSize == 1)
    csv.next()
    assertClose(csv.getData().head, 1.5, 2)
    csv.reset()
    assert(csv.size == 2)
  }

  test("one step by hand") {
    val net =
      Symbol.api.LinearRegressionOutput(Some(dense(Symbol.Variable("data"), 1, "fc")), name = "out")
    val module = new Module.Builder(net)
      .setContext(Context.cpu(0), Context.cpu(1))
      .setLabelNames("out_label")
      .build()
    module.bind(ListMap("data" -> Shape(2, 1)), Some(ListMap("out_label" -> Shape(2))),
      inputsNeedGrad = true)
    module.initParams(argParams = Map("fc_weight" -> matrix(1)(2), "fc_bias" -> vector(1)))
    val rule = new SGD(learningRate = 0.1f, wd = 0.5f)
    rule.setLrMult(Map(Right("fc_bias") -> 2f))
    module.initOptimizer(optimizer = rule)
    val batch = batchOf(matrix(2)(1, 2), vector(0, 0))
    module.forward(batch)
    module.backward()
    module.update()
    val error = new MAE
    module.updateMetric(error, batch.label)
    assertClose(module.getOutputsMerged().head, 3, 5)
    assertClose(module.getInputGrads().head.head, 6, 10)
    assertClose(module.getParams._1("fc_weight"), 2 - 0.1 * (6.5 + 0.5 * 2))
    assertClose(module.getParams._1("fc_bias"), 1 - 0.2 * 4)
    assert(error.get._2(0) == 4 && module.outputShapes == List("out_output" -> Shape(2, 1)))
  }

  test("fit calls back, validates, and leaves checkpoints") {
    val (data, seen) = (batches(30), mutable.Buffer.empty[String])
    val module = new Module(classifier)
    val params = settings
      .setBeginEpoch(1)
      .setBatchEndCallback((epoch, batch, _) => if (epoch == 1) seen += s"batch $batch")
      .setEvalEndCallback((epoch, count, metric) =>
        if (epoch == 1) seen += s"${metric.get._1(0)} of $count")
      .setEpochEndCallback((epoch, symbol, args, aux) =>
        Model.saveCheckpoint(file("net"), epoch + 1, symbol, args, aux))
    module.fit(data, Some(data), numEpoch = 12, fitParams = params)
    assert(seen == (0 to 3).map(i => s"batch $i") :+ "accuracy of 4")
    assert(data.hasNext && accuracy(module, data) > 0.95)

    val loaded = Module.loadCheckpoint(file("net"), 12)
    loaded.bind(data.provideDataDesc, forTraining = false)
    val all = loaded.predict(data).head
    assert(all == module.predict(data).head && all.shape == Shape(100, 2))
    val (symbol, args, aux) = Model.loadCheckpoint(file("net"), 12)
    Model.saveOnnx(file("net.onnx"), symbol, args, aux, List(DataDesc("data", Shape(-1, 2))))
    val (imported, importedArgs, importedAux) = Model.loadOnnx(file("net.onnx"))
    assert(imported.listArguments().toSet == args.keySet + "data")
    assert(importedArgs == args && importedAux.isEmpty)
    assert(NDArray.concatenate(loaded.predictEveryBatch(data).map(_.head)) == all)
    data.reset()
    data.next()
    assert(loaded.predict(data, numBatch = 1, reset = false).head == all.slice(30, 60))
  }

  test("fine-tuning, fixed names and fresh starts") {
    val data = batches()
    val weight = NDArray.ones(8, 2)
    def module = new Module(classifier, fixedParamNames = Some(Set("fc1_weight")))
    val known = Map("fc1_weight" -> weight, "old_weight" -> weight)
    assertFails("fc1_bias")(module.fit(data, fitParams = settings.setArgParams(known)))
    val tuned = module
    tuned.fit(data, fitParams = settings.setArgParams(known).setAllowMissing(true))
    assert(tuned.getParams._1("fc1_weight") == weight)
    tuned.saveParams(file("tuned"))
    val trained = tuned.getParams
    tuned.initParams(new Normal(0), forceInit = true)
    assert(tuned.getParams._1.values.forall(_.toArray.forall(_ == 0)))
    tuned.loadParams(file("tuned"))
    tuned.bind(data.provideDataDesc, inputsNeedGrad = true, forceRebind = true)
    assert(tuned.getParams == trained)
    assertFails("nowhere")(module.fit(data, fitParams = settings.setKVStore("nowhere")))
  }

  test("training goes on from saved states") {
    val data = batches()
    val module = new Module(classifier)
    module.fit(data, fitParams = settings)
    module.saveCheckpoint(file("net"), 1, saveOptStates = true)
    val resumed = Module.loadCheckpoint(file("net"), 1, loadOptimizerStates = true)
    for (each <- List(module, resumed)) each.fit(data, None, 2, settings.setBeginEpoch(1))
    assert(resumed.getParams == module.getParams)
  }

  test("a user's iterator, metric, initializer and scheduler") {
    val rows = new Listed(batches().toVector)
    val count = new EvalMetric("rows") {
      def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit = {
        sumMetric += labels.head.size
        numInst = 1
      }
    }
    val metrics = new CompositeEvalMetric
    List(count, new CustomMetric((_, pred) => pred.shape(1).toFloat, "classes"),
      new TopKAccuracy(2)).foreach(metrics.add)
    val halves = new Initializer {
      def initWeight(name: String, arr: NDArray): Unit = arr.set(0.5f)
    }
    val asked = mutable.Buffer.empty[Int]
    val standstill = new LRScheduler {
      def apply(numUpdate: Int): Float = { asked += numUpdate; 0 }
    }
    val module = new Module(classifier)
    module.fit(
      rows,
      fitParams = new FitParams()
        .setEvalMetric(metrics)
        .setOptimizer(new SGD(lrScheduler = standstill))
        .setInitializer(new Mixed(List("fc1", ".*"), List(halves, new Uniform(0))))
    )
    assert(metrics.get._1.toList == List("rows", "classes", "top_k_accuracy") &&
      metrics.get._2.toList == List(100, 2, 1))
    assert(module.getParams._1("fc1_weight") == NDArray.full(Shape(8, 2), 0.5f) &&
      asked.take(10) == (1 to 10))
  }

  test("what a user's code throws comes out of fit") {
    val mine = new IllegalStateException("mine")
    def check(data: DataIter, params: FitParams) = assert(intercept[IllegalStateException](
      new Module(classifier).fit(data, fitParams = params)) eq mine)
    check(batches(), settings.setBatchEndCallback((_, _, _) => throw mine))
    check(batches(), settings.setEpochEndCallback((_, _, _, _) => throw mine))
    check(batches(),
      settings.setEvalMetric(new Accuracy {
        override def reset(): Unit = throw mine
      }))
    check(batches(),
      settings.setInitializer(new Xavier {
        override def initBias(name: String, arr: NDArray): Unit = throw mine
      }))
    check(new Listed(batches().toVector) {
        override def next(): DataBatch = throw mine
      }, settings)
    val own = new SGD {
      override def update(index: Int, weight: NDArray, grad: NDArray, state: AnyRef): Unit = ()
    }
    assertFails("not implemented")(new Module(classifier).fit(batches(),
        fitParams = settings.setOptimizer(own)))
  }

  test("optimizers have MXNet's defaults, and follow schedules") {
    def stepped(rule: Optimizer, steps: Int = 1) = {
      val weight = vector(10)
      for (_ <- 1 to steps) rule.update(0, weight, vector(2), null)
      weight - 10
    }
    assertClose(stepped(new SGD), -0.01 * (2 + 0.0001 * 10))
    assertClose(stepped(new Adam), -0.002)
    assertClose(stepped(new AdaGrad), -0.05)
    assertClose(stepped(new RMSProp), -0.002 * 2 / math.sqrt(0.05 * 4 - 0.01 + 1e-4))
    assertClose(stepped(new SGD(1, wd = 0, clipGradient = 1,
          lrScheduler = new FactorScheduler(2, 0.5f)), 5), -3.25)
    assert(new FactorScheduler(step = 2, factor = 0.5f).apply(3) == 0.005f)
  }

  test("metrics") {
    def value(metric: EvalMetric, labels: NDArray, outputs: NDArray) = {
      metric.update(IndexedSeq(labels), IndexedSeq(outputs))
      vector(metric.get._2(0))
    }
    val scores = matrix(3)(0.5f, 0.5f, 0.75f, 0.25f, 0, 1)
    assertClose(value(new Perplexity(Some(0)), vector(0, 1, 1), scores), 2)
    assertClose(value(new F1, vector(0, 1, 1), scores), 2.0 / 3)
    assertClose(value(new RMSE, vector(1, 1), vector(2, 8)), 5)
  }

  test("buckets share their parameters") {
    val asked = mutable.Buffer.empty[AnyRef]
    def generate(key: AnyRef) = {
      asked += key
      val steps =
        Symbol.api.Reshape(Some(Symbol.Variable("data")), Some(Shape(0, key.toString.length, 2)))
      val scores = dense(Symbol.api.mean(Some(steps), Some(Shape(1))), 2, "fc")
      (Symbol.SoftmaxOutput("softmax")(scores)(), IndexedSeq("data"), IndexedSeq("softmax_label"))
    }
    val rows = new Listed(batches().toVector.zipWithIndex.map { case (batch, i) =>
      val key = "x" * (3 - i % 3)
      new DataBatch(IndexedSeq(NDArray.api.tile(batch.data.head, Shape(1, key.length))),
        batch.label, null, 0, key)
    })
    val module = new BucketingModule(generate, "xxx")
    module.fit(rows, numEpoch = 5, fitParams = settings)
    assert(accuracy(module, rows) > 0.9 && asked == List("xxx", "xx", "x"))
  }

  test("a chain of modules") {
    val head = Symbol.SoftmaxOutput("softmax")(dense(Symbol.Variable("data"), 2, "fc2"))()
    val chain = new SequentialModule()
      .add(new Module(hidden, labelNames = null))
      .add(new Module(head), ("take_labels", true), ("auto_wiring", true))
    val data = batches()
    chain.fit(data, numEpoch = 5, fitParams = settings)
    assert(accuracy(chain, data) > 0.9 && chain.getParams._1.size == 4)
    assert(chain.outputShapes == List("softmax_output" -> Shape(10, 2)))
  }

  test("FeedForward") {
    val (data, counted) = (batches(), mutable.Buffer.empty[Int])
    val model = FeedForward
      .newBuilder(classifier)
      .setContext(Context.cpu())
      .setNumEpoch(3)
      .setEpochSize(15)
      .setOptimizer(new Adam(0.05f))
      .setTrainData(data)
      .setEvalData(data)
      .setBatchEndCallback((_, batch, _) => counted += batch)
      .build()
    assert(counted == List.fill(3)(1 to 15).flatten)
    model.save(file("net"))
    val loaded = FeedForward.load(file("net"), 3, numEpoch = 4)
    assert(loaded.predict(data).head == model.predict(data).head &&
      loaded.getArgParams == model.getArgParams)
    val metric = new Accuracy
    loaded.fit(trainData = data, evalData = data, evalMetric = metric, kvStore = KVStore.create(),
      epochEndCallback = null, batchEndCallback = new Callback.Speedometer(10, 2))
    assert(metric.get._2(0) > 0.9 && loaded.getArgParams != model.getArgParams)
    assertFails("fc1_weight")(FeedForward.newBuilder(classifier).setup().predict(data))
    assertFails("other")(new FeedForward(classifier, argParams = Map("other" -> vector(1))))
  }

  test("a monitor sees a module's outputs and parameters") {
    val sizes = mutable.Buffer.empty[Int]
    val model = new FeedForward(classifier, numEpoch = 1)
    model.setMonitor(new Monitor(5, array => { sizes += array.size; array }))
    model.fit(batches())
    assert(sizes == List.fill(2)(List(20, 8, 16, 2, 16)).flatten)
  }

  test("a prefetching iterator joins and renames others") {
    def rows(values: Float*) = new NDArrayIter(Vector(vector(values: _*)), dataBatchSize = 2)
    val both = new PrefetchingIter(Vector(rows(1, 2, 3), rows(4, 5, 6)),
      Vector(Map("data" -> "a"), Map("data" -> "b")))
    assert(both.provideData == ListMap("a" -> Shape(2), "b" -> Shape(2)))
    both.next()
    both.reset()
    val pass = both.map(batch => (batch.data.flatMap(_.toArray), batch.pad)).toList
    assert(pass == List((List(1f, 2f, 4f, 5f), 0), (List(3f, 1f, 6f, 4f), 1)))
    assertFails("ends early")(new PrefetchingIter(Vector(rows(1, 2), rows(1, 2, 3, 4))).toList)
  }

  test("a prefetching iterator trains, and passes errors on") {
    val data = new PrefetchingIter(Vector(batches()))
    val module = new Module(classifier)
    module.fit(data, numEpoch = 10, fitParams = settings)
    assert(accuracy(module, data) > 0.9)
    val error = new ArithmeticException
    val failing = new ResizeIter(batches(), 1) { override def next(): DataBatch = throw error }
    assert(
      intercept[ArithmeticException](module.predict(new PrefetchingIter(Vector(failing)))) eq error)
  }

  test("an interrupt stops scoring and predicting") {
    val data = batches()
    val module = new Module(classifier)
    module.fit(data)
    Thread.currentThread.interrupt()
    try {
      assertThrows[CancellationException](accuracy(module, data))
      assertThrows[CancellationException](module.predict(data))
      assertThrows[CancellationException](module.predictEveryBatch(data))
    } finally Thread.interrupted(): Unit
  }
}
