package ai.moxie

/** The learning rate of each update, the first of which is number 1. An optimizer sets `baseLR`. */
abstract class LRScheduler(var baseLR: Float = 0.01f) {
  def apply(numUpdate: Int): Float
}

/** Multiplies the rate by `factor` after every `step` updates. */
class FactorScheduler(protected var step: Int, protected var factor: Float) extends LRScheduler {
  private[moxie] def options =
    List[(String, Any)]("lr_scheduler" -> "factor", "step" -> step, "factor" -> factor)

  def apply(numUpdate: Int): Float = ResourceScope.using() {
    val schedule =
      javaapi.Optimizer.create("sgd", Java.options(("learning_rate" -> baseLR) :: options))
    schedule.scheduledRate(numUpdate.toLong).toFloat
  }
}
