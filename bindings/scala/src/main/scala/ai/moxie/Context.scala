package ai.moxie

import scala.language.implicitConversions

/** A device of type "cpu", "gpu", "cpu_pinned" or "cpu_shared". It need not be present. */
final class Context(deviceTypeName: String, val deviceId: Int = 0) extends Serializable {
  val deviceTypeid: Int = peer.deviceTypeid

  def this(context: Context) = this(context.deviceType, context.deviceId)

  def deviceType: String = deviceTypeName

  /** Runs the code with this as the thread's default context. */
  def withScope[T](body: => T): T = Context.current.withValue(this)(body)

  private[moxie] def peer = new javaapi.Context(deviceTypeName, deviceId)

  override def toString: String = peer.toString
  override def hashCode: Int = peer.hashCode
  override def equals(other: Any): Boolean = other match {
    case that: Context => peer == that.peer
    case _             => false
  }
}

object Context {
  private val current = new Ambient(cpu())

  def cpu(deviceId: Int = 0): Context = new Context("cpu", deviceId)
  def gpu(deviceId: Int = 0): Context = new Context("gpu", deviceId)

  /** What a null context stands for: the CPU, unless this is inside a `withScope`. */
  def defaultCtx: Context = current.value

  implicit def ctx2Array(ctx: Context): Array[Context] = Array(ctx)

  private[moxie] def peerOf(ctx: Context) = Option(ctx).getOrElse(defaultCtx).peer
}
