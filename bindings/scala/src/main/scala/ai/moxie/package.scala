package ai

/** Arrays, symbols and executors, and what training takes. */
package object moxie {

  /** An error of the engine, under MXNet's name for it. */
  type MXNetError = javaapi.MoxieException

  /** The same object, so that importing both is not ambiguous. */
  val SymbolConversions: NDArrayConversions.type = NDArrayConversions
}
