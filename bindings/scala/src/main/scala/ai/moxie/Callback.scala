package ai.moxie

import org.slf4j.LoggerFactory

/** Called after each batch. What it throws comes out of `fit`. */
trait BatchEndCallback {
  def invoke(epoch: Int, nBatch: Int, evalMetric: EvalMetric): Unit
}

/** Called after each epoch, which counts from 0, with copies of the parameters. */
trait EpochEndCallback {
  def invoke(epoch: Int, symbol: Symbol, argParams: Map[String, NDArray],
      auxStates: Map[String, NDArray]): Unit
}

object Callback {

  /** Logs the speed and the metric every `frequent` batches. */
  final case class Speedometer(batchSize: Int, frequent: Int = 50) extends BatchEndCallback {
    require(frequent > 0, s"expected a frequent of at least 1, found $frequent")
    private val logger = LoggerFactory.getLogger(getClass)
    private var sinceBatch, lastBatch = Int.MaxValue
    private var sinceNanos = 0L

    def invoke(epoch: Int, nBatch: Int, evalMetric: EvalMetric): Unit = {
      val startsEpoch = nBatch <= lastBatch
      lastBatch = nBatch
      if (startsEpoch || nBatch % frequent == 0) {
        val now = System.nanoTime
        if (!startsEpoch) {
          val speed = math.round(1e9 * (nBatch - sinceBatch) * batchSize / (now - sinceNanos))
          val values = Option(evalMetric).fold("")(metric => s" Train-${metric.report}")
          logger.info(s"Epoch[$epoch] Batch [$nBatch] Speed: $speed samples/sec$values")
        }
        sinceBatch = nBatch
        sinceNanos = now
      }
    }
  }
}
