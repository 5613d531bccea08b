package ai.moxie.io

import java.util.concurrent.{CompletableFuture, CompletionException, Executors}

import ai.moxie._

/** Joins the batches of iterators, and reads the next on another thread while one is in use. So
  * each batch needs arrays of its own, and those belong to no scope.
  *
  * @param dataNames
  *   for each iterator, new names for its data; `labelNames` likewise
  */
class PrefetchingIter(iters: IndexedSeq[DataIter],
    dataNames: IndexedSeq[Map[String, String]] = null,
    labelNames: IndexedSeq[Map[String, String]] = null)
    extends BatchIter {
  require(iters.nonEmpty, "expected at least one iterator, found none")

  val provideDataDesc: IndexedSeq[DataDesc] = renamed(iters.map(DataIter.dataOf), dataNames)
  val provideLabelDesc: IndexedSeq[DataDesc] = renamed(iters.map(DataIter.labelsOf), labelNames)
  override val defaultBucketKey: AnyRef = iters.head.defaultBucketKey
  private var ahead = readAhead()

  private def renamed(inputs: IndexedSeq[IndexedSeq[DataDesc]],
      names: IndexedSeq[Map[String, String]]) =
    if (names == null) inputs.flatten
    else {
      require(names.size == inputs.size,
        s"expected names for each of ${inputs.size} iterators, found ${names.size}")
      for ((own, renaming) <- inputs.zip(names); input <- own)
        yield input.copy(name = renaming.getOrElse(input.name, input.name))
    }

  private def readAhead(): CompletableFuture[IndexedSeq[DataBatch]] =
    CompletableFuture
      .supplyAsync(() => iters.filter(_.hasNext).map(_.next()), PrefetchingIter.threads)

  private def parts =
    try ahead.join()
    catch { case wrapped: CompletionException => throw wrapped.getCause }

  def hasNext: Boolean = parts.nonEmpty

  protected def nextBatch(): DataBatch = {
    val all = parts
    val first = all.head
    require(all.size == iters.size && all.forall(_.pad == first.pad),
      "expected iterators with equal numbers of rows, found one that ends early")
    ahead = readAhead()
    new DataBatch(all.flatMap(_.data), all.flatMap(part => Option(part.label)).flatten, first.index,
      first.pad, first.bucketKey, provideDataDesc, provideLabelDesc)
  }

  def reset(): Unit = {
    dispose()
    iters.foreach(_.reset())
    ahead = readAhead()
  }

  /** Waits for the read in progress, and ends the pass. The iterators stay open. */
  def dispose(): Unit = {
    ahead = ahead.handle[IndexedSeq[DataBatch]]((_, _) => Vector.empty)
    ahead.join(): Unit
  }
}

private object PrefetchingIter {
  private val threads = Executors.newCachedThreadPool { task =>
    val thread = new Thread(task, "moxie-prefetch")
    thread.setDaemon(true)
    thread
  }
}
