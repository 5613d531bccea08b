package ai.moxie

import scala.collection.mutable

import org.slf4j.LoggerFactory

/** Takes a statistic of arrays in every `interval`-th batch. An executor shows its arguments and
  * every operator's outputs, and a module its parameters and its own outputs.
  *
  * @param statFunc
  *   by default the root of the mean square
  */
class Monitor(interval: Int, statFunc: NDArray => NDArray = null) {
  require(interval > 0, s"expected an interval of at least 1, found $interval")

  private val statistic = Option(statFunc).getOrElse { (x: NDArray) =>
    x.op("norm")() / math.sqrt(x.size.toDouble)
  }
  private val watched = mutable.LinkedHashMap.empty[NativeResource, () => Seq[(String, NDArray)]]
  private var rows: Option[mutable.Queue[(Int, String, String)]] = None
  private var step = 0

  def install(exe: Executor): Unit = {
    exe.setMonitorCallback(note(_, _))
    watch(exe)(exe.argDict.toList)
  }

  private[moxie] def watch(owner: NativeResource)(arrays: => Seq[(String, NDArray)]): Unit =
    watched(owner) = () => arrays

  private def note(name: String, array: NDArray): Unit = for (queue <- rows) ResourceScope.using() {
    val values = statistic(array).toArray
    val text = if (values.length == 1) values.head.toString else values.mkString("[", ",", "]")
    queue.enqueue((step, name, text)): Unit
  }

  /** Call this before the forward pass. */
  def tic(): Unit = {
    rows = if (step % interval == 0) Some(mutable.Queue.empty) else None
    step += 1
  }

  /** The batch's number, a name and its statistic for each array, if this batch is watched. */
  def toc(): mutable.Queue[(Int, String, String)] =
    rows.fold(mutable.Queue.empty[(Int, String, String)]) { queue =>
      watched --= watched.keys.filter(_.isDisposed).toList
      ResourceScope.using()(watched.values.foreach(_().foreach((note _).tupled)))
      rows = None
      queue
    }

  /** Logs what `toc` gives. */
  def tocPrint(): Unit = for ((batch, name, text) <- toc())
    LoggerFactory.getLogger(classOf[Monitor]).info(s"Batch: $batch $name $text")
}
