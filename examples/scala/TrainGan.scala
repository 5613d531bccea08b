import ai.moxie._
import ai.moxie.optimizer.Adam

/** A loop of your own over executors: a generator learns to make numbers around 3, from the
  * gradients of a discriminator that tells them from real ones.
  */
object TrainGan {
  private val Batch = Shape(64, 1)

  /** An executor with a gradient for every argument, and what updates its parameters. */
  private final class Network(symbol: Symbol, rate: Float) {
    private val names = symbol.listArguments()
    private val (shapes, _, _) = symbol.inferShape(Map("data" -> Batch))
    private val parameters = names.filter(_.startsWith("fc"))
    private val updater = Optimizer.getUpdater(new Adam(learningRate = rate, beta1 = 0.5f))

    val executor: Executor =
      symbol.bind(Context.cpu(), shapes.map(NDArray.zeros(_)), shapes.map(NDArray.zeros(_)))
    parameters.foreach(name => new Xavier().apply(name, executor.argDict(name)))

    def update(): Unit = for ((name, index) <- parameters.zipWithIndex)
      updater.update(index, executor.gradDict(name), executor.argDict(name))
  }

  private def dense(input: Symbol, units: Int, name: String) =
    Symbol.FullyConnected(name)()(Map("data" -> input, "num_hidden" -> units))

  def main(args: Array[String]): Unit = {
    Random.seed(0)
    val data = Symbol.Variable("data")
    val generator = new Network(dense(data, 1, "fc"), 0.01f)
    val score = dense(Symbol.tanh()(dense(data, 16, "fc1"))(), 1, "fc2")
    val judge = new Network(Symbol.LogisticRegressionOutput("real")(score)(), 0.02f)

    def generate() = {
      generator.executor.forward(true, "data" -> Random.normal(0, 1, Batch))
      generator.executor.outputs(0)
    }
    def show(numbers: NDArray, label: Float): Unit = {
      judge.executor.argDict("real_label").set(label)
      judge.executor.forward(true, "data" -> numbers)
      judge.executor.backward()
    }

    for (_ <- 1 to 1500) ResourceScope.using() {
      val fakes = generate()
      for ((numbers, label) <- List(Random.normal(3, 0.5f, Batch) -> 1f, fakes -> 0f)) {
        show(numbers, label)
        judge.update()
      }
      show(fakes, 1)
      generator.executor.backward(judge.executor.gradDict("data"))
      generator.update()
    }
    println(s"mean ${NDArray.mean(generate()).toScalar}")
  }
}
