package ai.moxie

import scala.collection.mutable

import ai.moxie.io.NDArrayIter
import ai.moxie.module.{FitParams, Module}
import ai.moxie.optimizer.SGD

/** A user's subclasses, in Moxie's own package. Prints those that a fit has called. */
object Subclasses {
  def main(args: Array[String]): Unit = {
    val called = mutable.SortedSet.empty[String]
    val rows = new NDArrayIter(Vector(NDArray.ones(2, 2)), Vector(NDArray.ones(2))) {
      override def next(): DataBatch = { called += "iterator"; super.next() }
    }
    val metric = new Accuracy {
      override def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit =
        called += "metric"
    }
    val scheduler = new FactorScheduler(1, 0.5f) {
      override def apply(numUpdate: Int): Float = { called += "scheduler"; 0.1f }
    }
    val scores = Symbol.api.FullyConnected(Some(Symbol.Variable("data")), num_hidden = 2)
    val settings =
      new FitParams().setEvalMetric(metric).setOptimizer(new SGD(lrScheduler = scheduler))
    new Module(Symbol.api.SoftmaxOutput(Some(scores), name = "softmax"))
      .fit(rows, fitParams = settings)
    called.foreach(println)
  }
}
