package ai.moxie

/** The types of elements. A value's `id` is its number in MXNet's files. */
object DType extends Enumeration {
  type DType = Value

  val Float32: DType = Value(0, "float32")
  val Float64: DType = Value(1, "float64")
  val Float16: DType = Value(2, "float16")
  val UInt8: DType = Value(3, "uint8")
  val Int32: DType = Value(4, "int32")
  val Int8: DType = Value(5, "int8")
  val Int64: DType = Value(6, "int64")
  val Bool: DType = Value(7, "bool")
  val BFloat16: DType = Value(12, "bfloat16")
  val Unknown: DType = Value(-1, "unknown")

  /** The size of an element. */
  def numOfBytes(dtype: DType): Int = peerOf(dtype).bytes

  private[moxie] def of(peer: javaapi.DType): DType = if (peer == null) Unknown else apply(peer.id)
  private[moxie] def peerOf(dtype: DType): javaapi.DType = javaapi.DType.fromId(dtype.id)
}
