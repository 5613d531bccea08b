package ai.moxie.io

import ai.moxie._

/** One of the library's own iterators. It is for one thread at a time. */
abstract class BuiltinIter private[io] (private[moxie] val peer: javaapi.BuiltinIter)
    extends BatchIter
    with NativeResource {
  // What `hasNext` has read ahead belongs to no scope until `next` hands it out.
  private var ahead: Option[Option[javaapi.DataBatch]] = None

  /** False for a subclass of the user's, which may override anything. */
  private[moxie] def isUnchanged =
    getClass == classOf[MXDataIter] || getClass == classOf[NDArrayIter]

  private[io] def peek: Option[javaapi.DataBatch] = ahead.getOrElse {
    val batch = Option(peer.nextBatch)
    batch.foreach(arraysOf(_).foreach(javaapi.ResourceScope.detach(_)))
    ahead = Some(batch)
    batch
  }

  private def arraysOf(batch: javaapi.DataBatch) = Java.seq(batch.data) ++ Java.seq(batch.labels)

  def hasNext: Boolean = peek.isDefined

  protected def nextBatch(): DataBatch = {
    val batch = peek.get
    ahead = None
    for (scope <- Option(javaapi.ResourceScope.current); array <- arraysOf(batch)) scope.add(array)
    new DataBatch(NDArray.all(batch.data), NDArray.all(batch.labels), batch.indices.toVector,
      batch.pad, null, provideDataDesc, provideLabelDesc)
  }

  def reset(): Unit = {
    forgetAhead()
    peer.reset()
  }

  override def dispose(): Unit = {
    forgetAhead()
    super.dispose()
  }

  private[moxie] def forgetAhead(): Unit = {
    ahead.flatten.foreach(_.close())
    ahead = None
  }
}

/** An iterator that reads files. [[ai.moxie.IO]] makes them. */
final class MXDataIter private[moxie] (kind: String, params: Map[String, String])
    extends BuiltinIter(javaapi.DataIter.create(kind,
        Java.map(params - "data_name" - "label_name"))) {
  private def describe(stem: String,
      arrays: javaapi.DataBatch => java.util.List[javaapi.NDArray]) = {
    val first = peek.toVector.flatMap(batch => Java.seq(arrays(batch)).map(NDArray.lent))
    NDArrayIter.described(first, params.getOrElse(s"${stem}_name", stem)).map(_._1)
  }

  val provideDataDesc: IndexedSeq[DataDesc] = describe("data", _.data)
  val provideLabelDesc: IndexedSeq[DataDesc] = describe("label", _.labels)
}

/** Batches of the rows of arrays.
  *
  * @param shuffle
  *   whether each pass has an order of its own
  * @param lastBatchHandle
  *   "pad", "discard" or "roll_over"
  */
class NDArrayIter(data: IndexedSeq[(DataDesc, NDArray)], label: IndexedSeq[(DataDesc, NDArray)],
    dataBatchSize: Int, shuffle: Boolean, lastBatchHandle: String)
    extends BuiltinIter(javaapi.DataIter.of(
        Java.arrays(data.map(_._2)),
        Java.arrays(label.map(_._2)),
        Java.options(Map("batch_size" -> dataBatchSize, "shuffle" -> shuffle,
            "last_batch_handle" -> lastBatchHandle))
      )) {

  /** Several arrays of data are named `dataName_0`, `dataName_1` and so on; labels likewise. */
  def this(data: IndexedSeq[NDArray], label: IndexedSeq[NDArray] = IndexedSeq.empty,
      dataBatchSize: Int = 1, shuffle: Boolean = false, lastBatchHandle: String = "pad",
      dataName: String = "data", labelName: String = "label") =
    this(NDArrayIter.described(data, dataName), NDArrayIter.described(label, labelName),
      dataBatchSize, shuffle, lastBatchHandle)

  private def ofBatch(input: (DataDesc, NDArray)) =
    input._1.copy(shape = Shape(input._2.shape.toVector.updated(0, dataBatchSize)))

  val provideDataDesc: IndexedSeq[DataDesc] = data.map(ofBatch)
  val provideLabelDesc: IndexedSeq[DataDesc] = label.map(ofBatch)
}

object NDArrayIter {
  private def entry(name: String, array: NDArray) =
    DataDesc(name, array.shape, array.dtype) -> array

  private[io] def described(arrays: IndexedSeq[NDArray], name: String) =
    Option(arrays).toVector.flatten.zipWithIndex.map { case (array, i) =>
      entry(if (arrays.size == 1) name else s"${name}_$i", array)
    }

  final class Builder extends Chained {
    private var data, label = Vector.empty[(DataDesc, NDArray)]
    private var batchSize = 1
    private var lastBatchHandle = "pad"

    def addData(name: String, data: NDArray): Builder = set(this.data :+= entry(name, data))
    def addLabel(name: String, label: NDArray): Builder = set(this.label :+= entry(name, label))
    def addDataWithDesc(dataDesc: DataDesc, data: NDArray): Builder =
      set(this.data :+= dataDesc -> data)
    def addLabelWithDesc(labelDesc: DataDesc, label: NDArray): Builder =
      set(this.label :+= labelDesc -> label)
    def setBatchSize(batchSize: Int): Builder = set(this.batchSize = batchSize)
    def setLastBatchHandle(lastBatchHandle: String): Builder =
      set(this.lastBatchHandle = lastBatchHandle)

    def build(): NDArrayIter = new NDArrayIter(data, label, batchSize, false, lastBatchHandle)
  }
}
