package ai.moxie

/** A setting of the thread. Unlike a DynamicVariable's, it does not pass to a pool's new threads.
  */
private[moxie] final class Ambient[A](default: A) {
  private val local = ThreadLocal.withInitial[A](() => default)

  def value: A = local.get

  def withValue[R](value: A)(body: => R): R = {
    val before = local.get
    local.set(value)
    try body
    finally local.set(before)
  }
}
