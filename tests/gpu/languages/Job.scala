import ai.moxie._
import ai.moxie.io.NDArrayIter
import ai.moxie.module.{FitParams, Module}
import ai.moxie.nn.{Layer, Trainer}
import ai.moxie.optimizer.SGD

/** The job that job.cc describes. */
object Job {
  def main(args: Array[String]): Unit = {
    val ctx = if (sys.env("DEVICE") == "gpu") Context.gpu() else Context.cpu()
    val arrays = NDArray.load2Map("data.params")
    val data = arrays("data")

    val batches = new NDArrayIter(Vector(data), Vector(arrays("label")), dataBatchSize = 8)
    val settings = new FitParams().setInitializer(new Uniform(0)).setOptimizer(new SGD)
    val module = new Module(Symbol.load("net-symbol.json"), contexts = ctx)
    module.fit(batches, None, 1, settings)
    module.saveCheckpoint("module", 0)

    val net = Layer.dense(3).initialize(new Uniform(0), ctx)
    val trainer = new Trainer(net, new SGD)
    val rows = data.asInContext(ctx)
    Autograd.record(net(rows)).backward()
    trainer.step(3)
    net.saveCheckpoint("layers", 0)
  }
}
