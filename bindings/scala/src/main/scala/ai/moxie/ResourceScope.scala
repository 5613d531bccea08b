package ai.moxie

/** An object with native memory. That is freed by `dispose`, by the [[ResourceScope]] that the
  * object was made in, or by the garbage collector. Any later use throws an IllegalStateException.
  */
trait NativeResource extends AutoCloseable {
  private[moxie] def peer: javaapi.NativeResource

  def dispose(): Unit = peer.close()
  def close(): Unit = dispose()
  def isDisposed: Boolean = peer.isDisposed
}

/** A resource of several parts, which last as long as it does, whatever scope they are made in. */
abstract class CompoundResource private[moxie] () extends NativeResource {
  private[moxie] final val peer = new javaapi.ResourceGroup

  private[moxie] final def owned[A](make: => A): A = peer.collect(() => make)
}

/** Disposes of the native objects that this thread makes from now until the scope is closed. */
final class ResourceScope extends AutoCloseable {
  private val peer = new javaapi.ResourceScope

  /** Makes this scope dispose of an object, in place of the one that it was in. */
  def add(resource: NativeResource): Unit = peer.add(resource.peer)

  /** Leaves an object to `dispose` or the garbage collector. */
  def remove(resource: NativeResource): Unit = javaapi.ResourceScope.detach(resource.peer)

  /** Hands an object of this scope to the enclosing one, or else to the garbage collector. */
  def moveToOuterScope(resource: NativeResource): Unit = peer.keep(resource.peer)

  def close(): Unit = peer.close()
}

object ResourceScope {

  /** Runs the code, and then closes the scope, which is a new one unless given. Objects in the
    * result move to the enclosing scope, also from inside collections, tuples and case classes.
    */
  def using[A](scope: ResourceScope = null)(body: => A): A = {
    val inner = Option(scope).getOrElse(new ResourceScope)
    try {
      val result = body
      resourcesIn(result).foreach(inner.moveToOuterScope)
      result
    } finally inner.close()
  }

  /** Hands an object from the thread's innermost scope to the enclosing one. */
  def moveToOuterScope(resource: NativeResource): Unit =
    Option(javaapi.ResourceScope.current).foreach(_.keep(resource.peer))

  private[moxie] def resourcesIn(result: Any): Iterator[NativeResource] = result match {
    case outputs: NDArrayFuncReturn => outputs.arr.iterator
    case resource: NativeResource   => Iterator(resource)
    case batch: DataBatch           => resourcesIn((batch.data, batch.label))
    case _: Range | _: DataPack     => Iterator.empty
    case items: Array[AnyRef]       => items.iterator.flatMap(resourcesIn)
    case items: Iterable[_]         => items.iterator.flatMap(resourcesIn)
    case fields: Product            => fields.productIterator.flatMap(resourcesIn)
    case _                          => Iterator.empty
  }
}
