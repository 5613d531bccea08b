package ai.moxie

import scala.collection.immutable.ListMap

/** The arrays of one batch.
  *
  * @param index
  *   each row's position in the data set
  * @param pad
  *   how many of the last rows only fill the batch up
  */
class DataBatch(val data: IndexedSeq[NDArray], val label: IndexedSeq[NDArray],
    val index: IndexedSeq[Long], val pad: Int, val bucketKey: AnyRef = null,
    providedDataDesc: IndexedSeq[DataDesc] = null, providedLabelDesc: IndexedSeq[DataDesc] = null) {
  def provideDataDesc: IndexedSeq[DataDesc] = providedDataDesc
  def provideLabelDesc: IndexedSeq[DataDesc] = providedLabelDesc
  def provideData: ListMap[String, Shape] = DataDesc.shapes(provideDataDesc)
  def provideLabel: ListMap[String, Shape] = DataDesc.shapes(provideLabelDesc)

  def dispose(): Unit = ResourceScope.resourcesIn(this).foreach(_.dispose())
}

object DataBatch {
  final class Builder extends Chained {
    private var data, label = IndexedSeq.empty[NDArray]
    private var index = IndexedSeq.empty[Long]
    private var pad = 0
    private var bucketKey: AnyRef = _
    private var dataDesc, labelDesc: IndexedSeq[DataDesc] = _

    def setData(data: NDArray*): Builder = set(this.data = data.toVector)
    def setLabel(label: NDArray*): Builder = set(this.label = label.toVector)
    def setIndex(index: Long*): Builder = set(this.index = index.toVector)
    def setPad(pad: Int): Builder = set(this.pad = pad)
    def setBucketKey(bucketKey: AnyRef): Builder = set(this.bucketKey = bucketKey)
    def provideDataDesc(dataDesc: IndexedSeq[DataDesc]): Builder = set(this.dataDesc = dataDesc)
    def provideLabelDesc(labelDesc: IndexedSeq[DataDesc]): Builder = set(this.labelDesc = labelDesc)

    def build(): DataBatch = new DataBatch(data, label, index, pad, bucketKey, dataDesc, labelDesc)
  }
}

/** Passes over a data set, in batches. A module copies each batch of yours, and does not dispose of
  * it.
  */
abstract class DataIter extends Iterator[DataBatch] {

  /** Starts the next pass. */
  def reset(): Unit
  def batchSize: Int
  def next(): DataBatch = new DataBatch(getData(), getLabel(), getIndex(), getPad())

  /** The parts of the current batch. */
  def getData(): IndexedSeq[NDArray]
  def getLabel(): IndexedSeq[NDArray]
  def getIndex(): IndexedSeq[Long]
  def getPad(): Int

  /** The inputs, in the order of a batch's arrays. */
  def provideDataDesc: IndexedSeq[DataDesc]
  def provideLabelDesc: IndexedSeq[DataDesc]
  def provideData: ListMap[String, Shape]
  def provideLabel: ListMap[String, Shape]

  /** The key of the bucket that has every parameter. */
  def defaultBucketKey: AnyRef = null
}

/** Older iterators describe their inputs only by shapes. */
private[moxie] object DataIter {
  def dataOf(iter: DataIter): IndexedSeq[DataDesc] =
    described(iter.provideDataDesc, iter.provideData)
  def labelsOf(iter: DataIter): IndexedSeq[DataDesc] =
    described(iter.provideLabelDesc, iter.provideLabel)

  private def described(inputs: IndexedSeq[DataDesc], shapes: => ListMap[String, Shape]) =
    Option(inputs).orElse(Option(shapes).map(DataDesc.of)).getOrElse(Vector.empty)
}

/** An iterator that needs only `reset`, `hasNext`, `nextBatch` and the descriptions of its inputs.
  */
abstract class BatchIter extends DataIter {
  private var latest: Option[DataBatch] = None

  protected def nextBatch(): DataBatch

  override def next(): DataBatch = {
    if (!hasNext) throw new NoSuchElementException("the pass has no more batches")
    latest = Some(nextBatch())
    current
  }

  private def current =
    latest.getOrElse(throw new NoSuchElementException("expected a call of next first"))

  def getData(): IndexedSeq[NDArray] = current.data
  def getLabel(): IndexedSeq[NDArray] = current.label
  def getIndex(): IndexedSeq[Long] = current.index
  def getPad(): Int = current.pad
  def provideData: ListMap[String, Shape] = DataDesc.shapes(provideDataDesc)
  def provideLabel: ListMap[String, Shape] = DataDesc.shapes(provideLabelDesc)

  def batchSize: Int = {
    val first = provideDataDesc.head
    first.shape(DataDesc.getBatchAxis(Some(first.layout)).max(0))
  }
}

/** A data set, each of whose iterators is a new pass. */
abstract class DataPack extends Iterable[DataBatch] {
  def iterator: DataIter
}
