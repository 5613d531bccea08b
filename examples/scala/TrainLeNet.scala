import ai.moxie._
import ai.moxie.module.{FitParams, Module}
import ai.moxie.optimizer.Adam

/** Trains LeNet on the four .gz files of Fashion-MNIST, which scripts/fetch-fashion-mnist gets.
  * Then it scores the last checkpoint inside a scope.
  */
object TrainLeNet {
  private val BatchSize = 64
  private val BatchesInEpoch = 938

  private def block(input: Symbol, name: String, filters: Int): Symbol = {
    val features =
      Symbol.api.Convolution(Some(input), kernel = Shape(5, 5), num_filter = filters, name = name)
    val window = Some(Shape(2, 2))
    Symbol.api.Pooling(Some(Symbol.api.relu(Some(features))), window, Some("max"), stride = window)
  }

  private def lenet: Symbol = {
    val features = block(block(Symbol.Variable("data"), "conv1", 20), "conv2", 50)
    val hidden = Symbol.api.FullyConnected(Some(features), num_hidden = 500, name = "fc1")
    val scores =
      Symbol.api.FullyConnected(Some(Symbol.api.relu(Some(hidden))), num_hidden = 10, name = "fc2")
    Symbol.api.SoftmaxOutput(Some(scores), name = "softmax")
  }

  private def images(stem: String): DataIter = IO.MNISTIter(
    Map("image" -> s"$stem-images-idx3-ubyte.gz", "label" -> s"$stem-labels-idx1-ubyte.gz",
      "batch_size" -> BatchSize.toString, "last_batch_handle" -> "pad"))

  private def run(folder: String, prefix: String, epochs: Int): Unit = {
    Random.seed(0)
    val settings = new FitParams()
      .setInitializer(new Xavier)
      .setOptimizer(new Adam(0.002f, lrScheduler = new FactorScheduler(BatchesInEpoch, 0.65f)))
      .setBatchEndCallback(new Callback.Speedometer(BatchSize, frequent = 200))
      .setEpochEndCallback((epoch, symbol, args, aux) =>
        Model.saveCheckpoint(prefix, epoch + 1, symbol, args, aux))
    ResourceScope.using()(new Module(lenet).fit(images(s"$folder/train"), None, epochs, settings))

    val accuracy = ResourceScope.using() {
      val (_, values) =
        Module.loadCheckpoint(prefix, epochs).score(images(s"$folder/t10k"), new Accuracy).get
      values.head
    }
    println(s"test accuracy $accuracy")
  }

  def main(args: Array[String]): Unit = args match {
    case Array(folder, prefix, epochs) => run(folder, prefix, epochs.toInt)
    case _ =>
      Console.err.println("usage: scala TrainLeNet.scala DATA_FOLDER OUTPUT_PREFIX EPOCHS")
      sys.exit(2)
  }
}
