package ai.moxie

import scala.collection.immutable.ListMap

import ai.moxie.DType.DType

/** A row-major array on a device, dense or [[SparseNDArray$ sparse]]. Its arithmetic broadcasts. */
sealed class NDArray private[moxie] (private[moxie] val peer: javaapi.NDArray,
    private[moxie] val lineage: Lineage)
    extends Tensor[NDArray] {

  def op(name: String, attributes: (String, Any)*)(others: NDArray*): NDArray =
    Calls.onArrays(name, this +: others, attributes, Nil).head

  private[moxie] def combine(stem: String, other: NDArray) = op(s"broadcast_$stem")(other)

  private def changed(change: javaapi.NDArray => Any): NDArray = {
    change(peer)
    this
  }

  def shape: Shape = Shape.of(peer.shape)
  def size: Int = peer.size
  def dtype: DType = DType.of(peer.dtype)
  def context: Context = new Context(peer.context.deviceType, peer.context.deviceId)

  /** A view of the rows from `start` up to, and without, `stop`. */
  def slice(start: Int, stop: Int): NDArray = NDArray.of(peer.slice(start.toLong, stop.toLong))
  def slice(range: (Int, Int)): NDArray = slice(range._1, range._2)
  def slice(i: Int): NDArray = slice(i, i + 1)

  /** A view of one row, without the first axis. */
  def at(idx: Int): NDArray = NDArray.of(peer.at(idx.toLong))

  /** A view in another shape, in which -1 takes what is left and 0 keeps an extent. */
  def reshape(dims: Shape): NDArray = NDArray.of(peer.reshape(dims.peer))
  def reshape(dims: Array[Int]): NDArray = reshape(Shape(dims.toVector))

  /** A copy with the axes reversed. */
  def T: NDArray = op("transpose")()
  def copy(): NDArray = NDArray.of(peer.copy)
  def asType(dtype: DType): NDArray = NDArray.of(peer.asType(DType.peerOf(dtype)))
  def copyTo(other: NDArray): NDArray = other.set(this)
  def copyTo(ctx: Context): NDArray = NDArray.of(peer.copyTo(ctx.peer))

  def sparseFormat: SparseFormat.SparseFormat = SparseFormat(peer.storageType.ordinal)
  def isSparse: Boolean = sparseFormat != SparseFormat.DEFAULT

  /** These two give copies. The format is by default `ROW_SPARSE`. */
  def toSparse(sfOption: Option[SparseFormat.SparseFormat] = None): NDArray =
    op("cast_storage", "stype" -> sfOption.getOrElse(SparseFormat.ROW_SPARSE).toString)()
  def toDense: NDArray = NDArray.of(peer.asStorage(javaapi.StorageType.DEFAULT))

  /** Copies of the parts of a sparse array. Only a csr one has the last. */
  def getData: NDArray = SparseNDArray.part(this, 0)
  def getIndices: NDArray = SparseNDArray.part(this, 1)
  def getIndptr: NDArray = SparseNDArray.part(this, 2)

  /** This if it is on the device, and otherwise a copy there. */
  def asInContext(context: Context): NDArray =
    if (context == this.context) this else copyTo(context)

  def set(value: Double): NDArray = changed(_.set(value))
  def set(other: NDArray): NDArray = changed(_.set(other.peer))
  def set(other: Array[Float]): NDArray = changed(_.set(other))
  def set(other: Array[Double]): NDArray = changed(_.set(other))

  def +=(other: NDArray): NDArray = changed(_.addInplace(other.peer))
  def +=(other: Double): NDArray = changed(_.addInplace(other))
  def -=(other: NDArray): NDArray = changed(_.subtractInplace(other.peer))
  def -=(other: Double): NDArray = changed(_.subtractInplace(other))
  def *=(other: NDArray): NDArray = changed(_.multiplyInplace(other.peer))
  def *=(other: Double): NDArray = changed(_.multiplyInplace(other))
  def /=(other: NDArray): NDArray = changed(_.divInplace(other.peer))
  def /=(other: Double): NDArray = changed(_.divInplace(other))
  def %=(other: NDArray): NDArray = changed(_.modInplace(other.peer))
  def %=(other: Double): NDArray = changed(_.modInplace(other))
  def **=(other: NDArray): NDArray = changed(_.powInplace(other.peer))
  def **=(other: Double): NDArray = changed(_.powInplace(other))

  /** The elements, row after row. */
  def toArray: Array[Float] = peer.toArray
  def toFloat64Array: Array[Double] = peer.toFloat64Array
  def toIntArray: Array[Int] = peer.toIntArray
  def toLongArray: Array[Long] = peer.toLongArray

  /** The same, under MXNet's names. */
  def internal: NDArrayInternal = new NDArrayInternal(peer)

  /** The only element. */
  def toScalar: Float = peer.toScalar
  def toFloat64Scalar: Double = peer.toFloat64Scalar

  /** The array with its shape and type, for `NDArray.deserialize`. */
  def serialize(): Array[Byte] = peer.serialize

  /** Waits for the work that writes this array, and throws its failure. */
  def waitToRead(): Unit = peer.waitToRead()

  /** Makes `backward` "write" or "add" this array's gradient. */
  def attachGrad(gradReq: String = "write"): NDArray =
    changed(_.attachGrad(Executor.request(gradReq)))

  /** The array that receives this one's gradient, or null if none is attached. */
  def grad: NDArray = Option(peer.grad).map(NDArray.of).orNull

  /** Computes the gradients of this array's sum. See [[Autograd]]. */
  def backward(): Unit = peer.backward()

  /** A view through which no gradient passes. */
  def detach(): NDArray = NDArray.of(peer.detach)

  /** Disposes of every array that operators computed this one from, and returns this. */
  def disposeDeps(): NDArray = disposeDepsExcept()

  /** Likewise, but spares these arrays and what they were computed from. */
  def disposeDepsExcept(arrs: NDArray*): NDArray =
    changed(_ => lineage.disposeAncestors(arrs.map(_.lineage).toList))

  override def toString: String = peer.toString
  override def hashCode: Int = peer.hashCode

  /** Arrays are equal if they have the same shape and the same numbers. */
  override def equals(other: Any): Boolean = other match {
    case that: NDArray => peer == that.peer
    case _             => false
  }
}

/** Reads an array's elements as numbers of one type. */
final class NDArrayInternal private[moxie] (peer: javaapi.NDArray) {
  def toFloatArray: Array[Float] = peer.toArray
  def toDoubleArray: Array[Double] = peer.toFloat64Array
  def toIntArray: Array[Int] = peer.toIntArray
  def toByteArray: Array[Byte] = peer.toByteArray
}

/** The outputs of an operator. It is the first of them too. */
final class NDArrayFuncReturn private[moxie] (private[moxie] val arr: IndexedSeq[NDArray])
    extends NDArray(arr.head.peer, arr.head.lineage) {
  def apply(i: Int): NDArray = arr(i)
  def head: NDArray = arr.head

  /** The only output. */
  def get: NDArray = {
    require(arr.size == 1, s"expected one output, found ${arr.size}")
    head
  }

  override def dispose(): Unit = arr.foreach(_.dispose())
}

/** Makes, loads and saves arrays. It also has every operator, as `X(attributes)(inputs*)` and as
  * `X(inputs*)`, where values of attributes may follow the inputs. A null context is the default
  * one.
  */
object NDArray extends NDArrayBase {

  /** The operators, with typed arguments. */
  val api: NDArrayAPI.type = NDArrayAPI

  /** The samplers. Their parameters are all numbers or all arrays. */
  val random: NDArrayRandomAPI.type = NDArrayRandomAPI

  /** Runs any operator by the library's name for it. The attribute "out" names the results' arrays.
    */
  def invoke(op: String, kwargs: Map[String, Any] = null)(args: NDArray*): NDArrayFuncReturn =
    Calls.untyped(op, "", kwargs, args)

  /** An array whose elements are unspecified. */
  def empty(shape: Shape, ctx: Context = null, dtype: DType = DType.Float32): NDArray =
    of(javaapi.NDArray.empty(shape.peer, Context.peerOf(ctx), DType.peerOf(dtype)))
  def empty(shape: Int*): NDArray = empty(Shape(shape))
  def empty(ctx: Context, shape: Int*): NDArray = empty(Shape(shape), ctx)

  def zeros(shape: Shape, ctx: Context = null, dtype: DType = DType.Float32): NDArray =
    empty(shape, ctx, dtype).set(0)
  def zeros(shape: Int*): NDArray = zeros(Shape(shape))
  def zeros(ctx: Context, shape: Int*): NDArray = zeros(Shape(shape), ctx)

  def ones(shape: Shape, ctx: Context = null, dtype: DType = DType.Float32): NDArray =
    empty(shape, ctx, dtype).set(1)
  def ones(shape: Int*): NDArray = ones(Shape(shape))
  def ones(ctx: Context, shape: Int*): NDArray = ones(Shape(shape), ctx)

  /** An array of one value: float32 for a Float, and float64 for a Double. */
  def full(shape: Shape, value: Float, ctx: Context = null): NDArray =
    empty(shape, ctx).set(value.toDouble)
  def full(shape: Shape, value: Float): NDArray = full(shape, value, null)
  def full(shape: Shape, value: Double, ctx: Context): NDArray =
    empty(shape, ctx, DType.Float64).set(value)
  def full(shape: Shape, value: Double): NDArray = full(shape, value, null)

  /** A copy of the numbers: float32 for Floats, and float64 for Doubles. */
  def array(sourceArr: Array[Float], shape: Shape, ctx: Context = null): NDArray =
    of(new javaapi.NDArray(sourceArr, shape.peer, Context.peerOf(ctx)))
  def array(sourceArr: Array[Float], shape: Shape): NDArray = array(sourceArr, shape, null)
  def array(sourceArr: Array[Double], shape: Shape, ctx: Context): NDArray =
    of(new javaapi.NDArray(sourceArr, shape.peer, Context.peerOf(ctx)))
  def array(sourceArr: Array[Double], shape: Shape): NDArray = array(sourceArr, shape, null)

  /** A copy of nested arrays of Floats or Doubles. */
  def toNDArray(sourceArr: Array[_], ctx: Context = null): NDArray = (sourceArr: AnyRef) match {
    case row: Array[Float]  => array(row, Shape(row.length), ctx)
    case row: Array[Double] => array(row, Shape(row.length), ctx)
    case rows: Array[AnyRef] if rows.nonEmpty && rows.forall(_.getClass.isArray) =>
      ResourceScope.using()(invoke("stack")(
          rows.toVector.map(row => toNDArray(row.asInstanceOf[Array[_]], ctx)): _*).get)
    case _ =>
      throw new IllegalArgumentException(
        s"expected arrays of Floats or Doubles, found ${sourceArr.getClass.getSimpleName}")
  }

  /** Evenly spaced numbers below `stop`, or without it from 0 to below `start`. */
  def arange(start: Float, stop: Option[Float] = None, step: Float = 1, repeat: Int = 1,
      ctx: Context = Context.defaultCtx, dType: DType = DType.Float32): NDArray = Calls
    .typed("_arange", "start stop step repeat ctx dtype", None)(start, stop, step, repeat, ctx,
      dType)
    .get

  /** Joins arrays along an axis. Unless `alwaysCopy`, a single array is its own result. */
  def concatenate(
      arrays: collection.Seq[NDArray], axis: Int = 0, alwaysCopy: Boolean = true): NDArray =
    if (arrays.size == 1 && !alwaysCopy) arrays.head
    else of(javaapi.Ops.concat(Java.arrays(arrays)).dim(axis).get)
  def concatenate(arrays: NDArray*): NDArray = concatenate(arrays, 0, true)

  /** Gives each row of `out` a 1 at its index, and 0 elsewhere. */
  def onehotEncode(indices: NDArray, out: NDArray): NDArray =
    api.one_hot(indices, out.shape(1), dtype = Some(out.dtype.toString), out = Some(out)).get

  /** Writes a .params file. */
  def save(fname: String, data: Map[String, NDArray]): Unit =
    javaapi.NDArray.save(fname, Java.named(data))
  def save(fname: String, data: Iterable[NDArray]): Unit =
    javaapi.NDArray.save(fname, Java.arrays(data))

  /** The names in a .params file, of which there may be none, and its arrays. */
  def load(fname: String): (Array[String], Array[NDArray]) = {
    val (names, arrays) = named(javaapi.NDArray.load(fname)).unzip
    (if (names == names.indices.map(_.toString)) Array.empty else names.toArray, arrays.toArray)
  }

  /** Arrays without names are named "0", "1" and so on. */
  def load2Map(fname: String): Map[String, NDArray] =
    ListMap(named(javaapi.NDArray.load(fname)): _*)
  def load2Array(fname: String): Array[NDArray] = load(fname)._2
  def deserialize(bytes: Array[Byte]): NDArray = of(javaapi.NDArray.deserialize(bytes))

  /** Waits for all work, and throws the first failure that nothing has reported yet. */
  def waitall(): Unit = javaapi.NDArray.waitall()

  /** For an array that belongs to something else, and so to no collector. */
  private[moxie] def lent(peer: javaapi.NDArray) = new NDArray(peer, new Lineage(peer, Nil))

  private[moxie] def of(peer: javaapi.NDArray): NDArray = computed(peer, Nil)

  private[moxie] def computed(peer: javaapi.NDArray, inputs: List[Lineage]): NDArray = {
    val array = new NDArray(peer, new Lineage(peer, inputs))
    NDArrayCollector.collect(array)
    array
  }

  private[moxie] def all(peers: java.util.List[javaapi.NDArray]) = Java.seq(peers).map(of)

  private[moxie] def named(peers: java.util.Map[String, javaapi.NDArray]) =
    Java.pairs(peers).map { case (name, peer) => name -> of(peer) }
}
