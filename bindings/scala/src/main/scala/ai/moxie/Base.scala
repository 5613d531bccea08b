package ai.moxie

/** MXNet's names for plain types. */
object Base {
  type MXUint = Int
  type MXFloat = Float
  type CPtrAddress = Long

  /** The default type of elements. */
  val MX_REAL_TYPE: DType.DType = DType.Float32
}
