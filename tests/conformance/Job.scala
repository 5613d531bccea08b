import ai.moxie._
import ai.moxie.io.NDArrayIter
import ai.moxie.module.{FitParams, Module}
import ai.moxie.nn.{Layer, Trainer}
import ai.moxie.optimizer.{Adam, SGD}

/** The job that job.c describes. */
object Job {
  private val Epochs = 2
  private val LayerBatch = 25

  private def trainModule(data: NDArray, labels: NDArray, name: String): Unit = {
    Random.seed(7)
    val batches = new NDArrayIter(Vector(data), Vector(labels), dataBatchSize = 32, shuffle = true)
    val sgd = new SGD(learningRate = 0.0625f, momentum = 0.875f, wd = 0)
    val module = new Module(Symbol.load("net-symbol.json"))
    module.fit(batches, None, Epochs, new FitParams().setInitializer(new Xavier).setOptimizer(sgd))
    module.saveCheckpoint(s"$name-module", Epochs)
  }

  private def trainLayers(data: NDArray, labels: NDArray, name: String): Unit = {
    Random.seed(7)
    val features = Layer.conv2d(4, 3, activation = "relu")
    val net = Layer.sequential(features, Layer.maxPool2d(), Layer.flatten(), Layer.dense(10))
    net.initialize(new Xavier)
    val loss = Layer.softmaxCrossEntropyLoss()
    val trainer = new Trainer(net, new Adam(learningRate = 0.015625f))
    for (_ <- 1 to Epochs; row <- 0 until data.shape(0) by LayerBatch) {
      val rows = (row, row + LayerBatch)
      Autograd.record(loss(net(data.slice(rows)), labels.slice(rows))).backward()
      trainer.step(LayerBatch)
    }
    net.saveCheckpoint(s"$name-layers", Epochs)
  }

  private def predict(data: NDArray, prefix: String): NDArray = Module
    .loadCheckpoint(prefix, Epochs)
    .predict(new DataBatch.Builder().setData(data).build())
    .head

  def main(args: Array[String]): Unit = {
    val arrays = NDArray.load2Map("data.params")
    if (args(0) == "train") {
      trainModule(arrays("data"), arrays("label"), args(1))
      trainLayers(arrays("data"), arrays("label"), args(1))
    } else {
      val outputs = args.drop(2).map(prefix => prefix -> predict(arrays("data"), prefix))
      NDArray.save(s"${args(1)}-outputs.params", outputs.toMap)
    }
  }
}
