package ai.moxie.optimizer

import ai.moxie._

/** One of the library's optimizers by its name there, such as "adamw", with its other options.
  *
  * @param clipGradient
  *   the limit of each element of a gradient, if it is positive
  */
class BuiltinOptimizer(kind: String, rate: Float, wd: Float = 0, clipGradient: Float = 0,
    lrScheduler: LRScheduler = null, options: Map[String, Any] = Map.empty)
    extends Optimizer {
  Option(lrScheduler).foreach(_.baseLR = rate)

  private val (schedule, userScheduler) = lrScheduler match {
    case factor: FactorScheduler if factor.getClass == classOf[FactorScheduler] =>
      (factor.options, None)
    case other => (Nil, Option(other))
  }

  private[moxie] def gradientScale = rescaleGrad

  private[moxie] def open(scale: Option[Float]): javaapi.Optimizer = {
    val common = Map("learning_rate" -> rate, "wd" -> wd, "clip_gradient" -> clipGradient)
    javaapi.Optimizer
      .create(kind, Java.options(options ++ common ++ schedule + ("rescale_grad" -> scale)))
  }

  private[moxie] def openForStore(): javaapi.Optimizer = {
    require(userScheduler.isEmpty, "an asynchronous store cannot follow a scheduler of your own")
    open(Some(gradientScale))
  }

  /** A user's scheduler sets the rate before each update. */
  private[moxie] def prepare(native: javaapi.Optimizer, update: Int): Unit =
    userScheduler.foreach(scheduler => native.setLearningRate(scheduler(update).toDouble))

  // No scope may close these, since nothing tells a user that an optimizer holds native objects.
  private lazy val native = javaapi.ResourceScope.detach(open(None))
  private lazy val sharedState = newState()

  private def newState() = new State(javaapi.ResourceScope.detach(new javaapi.Updater(native)))

  def createState(index: Int, weight: NDArray): AnyRef = newState()
  def disposeState(state: AnyRef): Unit =
    if (state != null) stateOf(state).updater.close()

  /** Changes the weight in place. With a null state, the optimizer keeps one for the index. */
  def update(index: Int, weight: NDArray, grad: NDArray, state: AnyRef): Unit =
    ResourceScope.using() {
      val own = stateOf(state)
      prepare(native, own.countUpdate(index))
      own.updater.setMultipliers(index, getLr(index, 1).toDouble, getWd(index, 1).toDouble)
      val scaled = if (rescaleGrad == 1) grad.peer else grad.peer.multiply(rescaleGrad.toDouble)
      own.updater.update(index, weight.peer, scaled, 1)
    }

  private def stateOf(state: AnyRef) = state match {
    case null       => sharedState
    case own: State => own
    case other =>
      throw new IllegalArgumentException(s"expected a state from createState, found $other")
  }
}

object BuiltinOptimizer {
  private[moxie] def of(optimizer: Optimizer): BuiltinOptimizer = optimizer match {
    case builtin: BuiltinOptimizer if updatesNatively(builtin) => builtin
    case _ =>
      throw new UnsupportedOperationException(
        s"modules and trainers with an update rule of your own, as in ${optimizer.getClass.getName}, are not implemented")
  }

  private def updatesNatively(optimizer: Optimizer) = optimizer.getClass.getMethods
    .filter(_.getName == "update")
    .forall(_.getDeclaringClass == classOf[BuiltinOptimizer])
}

private final class State(val updater: javaapi.Updater) {
  private var updates = Map.empty[Int, Int].withDefaultValue(0)

  def countUpdate(index: Int): Int = {
    updates += index -> (updates(index) + 1)
    updates(index)
  }
}
