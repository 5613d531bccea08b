package ai.moxie

import scala.collection.mutable

/** A rule for updating weights. Modules take those of [[ai.moxie.optimizer]]; one of your own
  * serves a loop of your own, or a [[KVStore]].
  */
abstract class Optimizer {
  protected var rescaleGrad: Float = 1
  private[moxie] var lrMult, wdMult = Map.empty[Either[Int, String], Float]
  private var idx2name = Map.empty[Int, String]

  /** What the rule remembers of one weight, such as its momentum. */
  def createState(index: Int, weight: NDArray): AnyRef
  def disposeState(state: AnyRef): Unit

  /** Changes the weight in place. */
  def update(index: Int, weight: NDArray, grad: NDArray, state: AnyRef): Unit

  /** Sets what multiplies gradients in `update`. A module uses one over the batch size. */
  def setRescaleGrad(rescaleGrad: Float): Unit = this.rescaleGrad = rescaleGrad

  /** Sets what multiplies the learning rate of weights, by index or by name. */
  def setLrMult(argsLrMult: Map[Either[Int, String], Float]): Unit = lrMult = argsLrMult

  /** Likewise for the weight decay. */
  def setWdMult(argsWdMult: Map[Either[Int, String], Float]): Unit = wdMult = argsWdMult

  /** Names the indices. Of named weights, only those that end in "_weight" or "_gamma" decay. */
  def setIdx2Name(paramIdx2Name: Map[Int, String]): Unit = idx2name = paramIdx2Name

  /** Names the indices by the arguments that do not end in "data" or "label". */
  def setArgNames(argNames: Seq[String]): Unit =
    setIdx2Name(argNames.filterNot(Executor.isInput).zipWithIndex.map(_.swap).toMap)

  protected def getLr(index: Int, lr: Float): Float = lr * factor(lrMult, index).getOrElse(1f)

  protected def getWd(index: Int, wd: Float): Float = {
    val decays =
      idx2name.get(index).forall(name => name.endsWith("_weight") || name.endsWith("_gamma"))
    wd * factor(wdMult, index).getOrElse(if (decays) 1f else 0f)
  }

  private def factor(factors: Map[Either[Int, String], Float], index: Int) =
    factors.get(Left(index)).orElse(idx2name.get(index).flatMap(name => factors.get(Right(name))))
}

object Optimizer {

  /** An updater that keeps the optimizer's state for each index. */
  def getUpdater(optimizer: Optimizer): MXKVStoreUpdater = new MXKVStoreUpdater {
    private val states = mutable.Map.empty[Int, AnyRef]
    private val group = javaapi.ResourceScope.detach(new javaapi.ResourceGroup)

    def update(key: Int, recv: NDArray, local: NDArray): Unit = {
      // The state must outlive any scope around this one call.
      val state =
        states.getOrElseUpdate(key, group.collect(() => optimizer.createState(key, local)))
      optimizer.update(key, local, recv, state)
    }

    def dispose(): Unit = {
      states.values.foreach(optimizer.disposeState)
      states.clear()
    }
  }
}

/** Changes a weight in place, given its gradient. */
trait MXKVStoreUpdater {
  def update(key: Int, recv: NDArray, local: NDArray): Unit
  def dispose(): Unit
}
