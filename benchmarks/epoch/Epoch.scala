import ai.moxie._
import ai.moxie.io.NDArrayIter
import ai.moxie.module.{FitParams, Module}
import ai.moxie.optimizer.Adam

/** The training that the README describes. */
object Epoch {
  def main(args: Array[String]): Unit = {
    val arrays = NDArray.load2Map(args(1))
    val batches = new NDArrayIter(Vector(arrays("data")), Vector(arrays("label")), 64, true)
    val settings = new FitParams().setInitializer(new Xavier).setOptimizer(new Adam(0.001f))
    var started = System.nanoTime
    settings.setEpochEndCallback { (_, _, _, _) =>
      val now = System.nanoTime
      println((now - started) / 1e9)
      started = now
    }
    new Module(Symbol.load(args(0))).fit(batches, None, args(2).toInt, settings)
  }
}
