package ai

/** Arrays, symbols and executors, and what training takes. */
package object moxie {

  /** An error of the engine, under MXNet's name for it. */
  type MXNetError = javaapi.MoxieException

  /** Any array may be sparse. */
  type SparseNDArray = NDArray

  /** The same object, so that importing both is not ambiguous. */
  val SymbolConversions: NDArrayConversions.type = NDArrayConversions
}
