package ai.moxie.io

import ai.moxie._

/** Passes of `reSize` batches, for which another iterator starts again as often as needed.
  *
  * @param resetInternal
  *   whether that one also starts again with each pass
  */
class ResizeIter(dataIter: DataIter, reSize: Int, resetInternal: Boolean = true) extends BatchIter {
  private var done = 0

  def reset(): Unit = {
    done = 0
    if (resetInternal) dataIter.reset()
  }

  def hasNext: Boolean = done < reSize

  protected def nextBatch(): DataBatch = {
    if (!dataIter.hasNext) dataIter.reset()
    done += 1
    dataIter.next()
  }

  def provideDataDesc: IndexedSeq[DataDesc] = DataIter.dataOf(dataIter)
  def provideLabelDesc: IndexedSeq[DataDesc] = DataIter.labelsOf(dataIter)
  override def defaultBucketKey: AnyRef = dataIter.defaultBucketKey
}
