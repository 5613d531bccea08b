package ai.moxie

object SparseFormat extends Enumeration {
  type SparseFormat = Value
  val DEFAULT: Value = Value("default")
  val ROW_SPARSE: Value = Value("row_sparse")
  val CSR: Value = Value("csr")
}

/** Sparse arrays from their parts, which are checked and copied. They live on the CPU. */
object SparseNDArray {

  /** Row i has the data from `indptr(i)` until `indptr(i + 1)`, in the columns of `indices`. */
  def csrMatrix(
      data: Array[Float], indices: Array[Long], indptr: Array[Long], shape: Shape): NDArray =
    NDArray.of(javaapi.Sparse.csr(data, indices, indptr, shape.peer))

  /** The same with MXNet's types, in which indices are exact up to 16,777,216. */
  def csrMatrix(data: Array[Float], indices: Array[Float], indptr: Array[Float], shape: Shape,
      ctx: Context): NDArray =
    onCpu(ctx)(csrMatrix(data, indices.map(whole), indptr.map(whole), shape))

  /** The data has the rows that are stored, and `indices` their ascending positions. */
  def rowSparseArray(
      data: NDArray, indices: NDArray, shape: Shape, ctx: Context = Context.cpu()): NDArray =
    onCpu(ctx)(NDArray.of(javaapi.Sparse.rowSparse(data.peer, indices.peer, shape.peer)))

  /** A row-sparse array with only these rows. */
  def retain(sparseNDArray: NDArray, indices: Array[Float]): NDArray = {
    val rows = NDArray.of(javaapi.NDArray.of(indices.map(whole)))
    try sparseNDArray.op("_sparse_retain")(rows)
    finally rows.dispose()
  }

  private def whole(index: Float): Long = {
    require(index.toLong.toFloat == index, s"expected whole numbers as indices, found $index")
    index.toLong
  }

  private def onCpu(ctx: Context)(array: => NDArray): NDArray = {
    require(ctx.deviceType != "gpu", "sparse arrays are not implemented on GPUs")
    array
  }

  private[moxie] def part(array: NDArray, position: Int): NDArray = {
    val (others, wanted) = Java.seq(javaapi.Sparse.parts(array.peer)).zipWithIndex.partition {
      _._2 != position
    }
    others.foreach(_._1.close())
    require(wanted.nonEmpty, s"expected a csr array, found a ${array.sparseFormat} one")
    NDArray.of(wanted.head._1)
  }
}
