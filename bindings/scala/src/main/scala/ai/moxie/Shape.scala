package ai.moxie

/** The extents of an array, or a tuple of integers such as a kernel's size. */
final class Shape(dims: Iterable[Int]) extends Serializable {
  val toVector: Vector[Int] = dims.toVector

  def this(dims: Int*) = this(dims.toVector)

  def apply(dim: Int): Int = toVector(dim)
  def get(dim: Int): Int = apply(dim)
  def head: Int = toVector.head
  def size: Int = toVector.size
  def length: Int = size
  def drop(dim: Int): Shape = new Shape(toVector.drop(dim))
  def slice(from: Int, end: Int): Shape = new Shape(toVector.slice(from, end))
  def ++(other: Shape): Shape = new Shape(toVector ++ other.toVector)
  def toArray: Array[Int] = toVector.toArray

  /** The number of elements, which must fit an Int. */
  def product: Int = peer.product

  private[moxie] def peer = new javaapi.Shape(toArray: _*)

  override def toString: String = toVector.mkString("(", ",", ")")
  override def hashCode: Int = toVector.hashCode
  override def equals(other: Any): Boolean = other match {
    case that: Shape => toVector == that.toVector
    case _           => false
  }
}

object Shape {
  def apply(dims: Int*): Shape = new Shape(dims.toVector)
  def apply(dims: Iterable[Int]): Shape = new Shape(dims)

  private[moxie] def of(peer: javaapi.Shape): Shape = new Shape(peer.toArray.toVector)
}
