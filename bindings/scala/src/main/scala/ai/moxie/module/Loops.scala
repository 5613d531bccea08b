package ai.moxie.module

import java.util.concurrent.CancellationException

import org.slf4j.{Logger, LoggerFactory}

import ai.moxie._
import ai.moxie.io.BuiltinIter

/** Runs a module over iterators. What your iterator, metric or callback throws comes out of the
  * call, and so does a CancellationException if the thread is interrupted.
  */
trait Loops {
  self: BaseModule =>
  private[moxie] var logger: Logger = LoggerFactory.getLogger(classOf[BaseModule])

  /** Binds and initializes what has not been yet, and trains until `numEpoch` passes are done. */
  def fit(trainData: DataIter, evalData: Option[DataIter] = None, numEpoch: Int = 1,
      fitParams: FitParams = new FitParams): Unit = {
    import fitParams._
    bindTo(trainData, forTraining = true, forceRebind)
    val hasNewValues = argParams != null || auxParams != null
    if (hasNewValues && paramsInitialized && !forceInit)
      setParams(argParams, auxParams, allowMissing)
    initParams(initializer, argParams, auxParams, allowMissing, forceInit)
    initOptimizer(kvstore, optimizer)
    store.foreach(chosen => native.setKVStore(chosen.peer))
    monitor.foreach(installMonitor)

    var started = System.nanoTime
    def endBatch(epoch: Int, batches: Long): Unit = {
      scheduleNextUpdate()
      for (watcher <- monitor) {
        watcher.tic()
        watcher.tocPrint()
      }
      batchEndCallback.foreach(_.invoke(epoch, batches.toInt - 1, evalMetric))
    }
    def endEpoch(epoch: Int): Unit = {
      logger.info(s"Epoch[$epoch] Train-${evalMetric.report}")
      logger.info(s"Epoch[$epoch] Time cost=${(System.nanoTime - started) / 1000000} ms")
      for (callback <- epochEndCallback) {
        val (arguments, states) = getParams
        callback.invoke(epoch, getSymbol, arguments, states)
      }
      for (data <- evalData if data != null) {
        val metric = validationMetric.getOrElse(evalMetric)
        score(data, metric, -1, evalBatchEndCallback, evalEndCallback, epoch = epoch)
        logger.info(s"Epoch[$epoch] Validation-${metric.report}")
        data.reset()
      }
      started = System.nanoTime
    }
    val run = native.fit(batchesOf(trainData, resets = true)).from(beginEpoch).epochs(numEpoch)
    // This fills what a partial checkpoint has left without a value.
    Option(initializer).foreach(chosen => run.initializer(chosen.peer))
    run
      .metrics(evalMetric.peer)
      .onBatch(done => endBatch(done.epoch, done.batches))
      .onEpoch(done => endEpoch(done.epoch))
      .run()
    trainData.reset()
  }

  /** Resets the metric, and leaves in it the value over one pass, or over `numBatch` batches. */
  def score(evalData: DataIter, evalMetric: EvalMetric, numBatch: Int = Int.MaxValue,
      batchEndCallback: Option[BatchEndCallback] = None,
      scoreEndCallback: Option[BatchEndCallback] = None, reset: Boolean = true, epoch: Int = 0)
      : EvalMetric = {
    var batches = 0
    // As the last of the metrics, this is updated after each batch.
    val counter = new EvalMetric("batches") {
      def update(labels: IndexedSeq[NDArray], preds: IndexedSeq[NDArray]): Unit = {
        batchEndCallback.foreach(_.invoke(epoch, batches, evalMetric))
        batches += 1
      }
    }
    val metrics = evalMetric :: batchEndCallback.orElse(scoreEndCallback).map(_ => counter).toList
    native.score(batchesOf(evalData, reset), Java.list(metrics.map(_.peer)), numBatch.toLong)
    scoreEndCallback.foreach(_.invoke(epoch, batches, evalMetric))
    evalMetric
  }

  /** An array for each output, with the rows of one pass, or of `numBatch` batches, and no padding.
    */
  def predict(evalData: DataIter, numBatch: Int = -1, reset: Boolean = true): IndexedSeq[NDArray] =
    NDArray.all(native.predict(batchesOf(evalData, reset), numBatch.toLong))

  /** A new array for each output, without the batch's padding. */
  def predict(batch: DataBatch): IndexedSeq[NDArray] = ResourceScope.using() {
    forward(batch, isTrain = false)
    Java.seq(native.getOutputs).map { output =>
      NDArray.of(
        (if (batch.pad == 0) output else output.slice(0, output.shape.extent(0) - batch.pad)).copy)
    }
  }

  /** The outputs of each batch. */
  def predictEveryBatch(evalData: DataIter, numBatch: Int = -1, reset: Boolean = true)
      : IndexedSeq[IndexedSeq[NDArray]] = {
    if (reset) evalData.reset()
    (if (numBatch < 0) evalData else evalData.take(numBatch)).map { batch =>
      if (Thread.currentThread.isInterrupted)
        throw new CancellationException("the thread was interrupted")
      predict(batch)
    }.toVector
  }

  private[moxie] def bindTo(data: DataIter, forTraining: Boolean, forceRebind: Boolean): Unit =
    if (forceRebind || !binded) {
      val labels = if (forTraining) Some(DataIter.labelsOf(data)) else None
      bind(DataIter.dataOf(data), labels, forTraining, forceRebind = true)
    }

  private def batchesOf(data: DataIter, resets: Boolean): javaapi.DataIter = data match {
    case builtin: BuiltinIter if resets && builtin.isUnchanged =>
      builtin.forgetAhead()
      builtin.peer
    case _ =>
      new javaapi.DataIter {
        def reset(): Unit = if (resets) data.reset()
        def nextBatch(): javaapi.DataBatch = if (data.hasNext) peerOf(data.next()) else null
      }
  }
}
