package ai.moxie

/** Gathers the arrays that a thread makes. A [[ResourceScope]] does so for all native objects. */
final class NDArrayCollector private (disposes: Boolean) {
  // By identity, since arrays are equal if their contents are.
  private val arrays = new java.util.IdentityHashMap[javaapi.NDArray, NDArray]

  def add(nd: NDArray*): Unit = nd.foreach(array => arrays.put(array.peer, array))
  def iterator: Iterator[NDArray] = Java.seq(arrays.values).iterator
  def foreach(f: NDArray => Unit): Unit = iterator.foreach(f)
  def size: Int = arrays.size
  def clear(): Unit = arrays.clear()

  /** Gathers the arrays that the code makes, apart from those in its result. */
  def withScope[T](codeBlock: => T): T =
    try {
      val result = NDArrayCollector.current.withValue(Some(this))(codeBlock)
      ResourceScope.resourcesIn(result).foreach(kept => arrays.remove(kept.peer))
      result
    } finally {
      if (disposes) {
        foreach(_.dispose())
        clear()
      }
    }
}

object NDArrayCollector {
  private val current = new Ambient[Option[NDArrayCollector]](None)

  /** One that disposes of its arrays at the end of `withScope`. */
  def auto(): NDArrayCollector = new NDArrayCollector(disposes = true)

  /** One that leaves that to you. */
  def manual(): NDArrayCollector = new NDArrayCollector(disposes = false)

  /** Adds arrays to the thread's innermost collector, if there is one. */
  def collect(ndArray: NDArray*): Unit = current.value.foreach(_.add(ndArray: _*))
}
