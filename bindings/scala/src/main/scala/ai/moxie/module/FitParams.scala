package ai.moxie.module

import ai.moxie._
import ai.moxie.optimizer.SGD

/** The settings of `fit`: by default SGD, weights within 0.01 of 0, and accuracy. */
class FitParams extends Chained {
  private[moxie] var evalMetric: EvalMetric = new Accuracy
  private[moxie] var validationMetric: Option[EvalMetric] = None
  private[moxie] var epochEndCallback: Option[EpochEndCallback] = None
  private[moxie] var batchEndCallback, evalEndCallback,
      evalBatchEndCallback: Option[BatchEndCallback] = None
  private[moxie] var kvstore = "local"
  private[moxie] var store = Option.empty[KVStore]
  private[moxie] var optimizer: Optimizer = new SGD
  private[moxie] var initializer: Initializer = new Uniform(0.01f)
  private[moxie] var argParams, auxParams: Map[String, NDArray] = _
  private[moxie] var allowMissing, forceRebind, forceInit = false
  private[moxie] var beginEpoch = 0
  private[moxie] var monitor: Option[Monitor] = None

  def setEvalMetric(evalMetric: EvalMetric): FitParams = set(this.evalMetric = evalMetric)
  def setValidationMetric(metric: EvalMetric): FitParams =
    set(this.validationMetric = Option(metric))
  def setEpochEndCallback(epochEndCallback: EpochEndCallback): FitParams =
    set(this.epochEndCallback = Option(epochEndCallback))
  def setBatchEndCallback(batchEndCallback: BatchEndCallback): FitParams =
    set(this.batchEndCallback = Option(batchEndCallback))
  def setEvalEndCallback(evalEndCallback: BatchEndCallback): FitParams =
    set(this.evalEndCallback = Option(evalEndCallback))
  def setEvalBatchEndCallback(evalBatchEndCallback: BatchEndCallback): FitParams =
    set(this.evalBatchEndCallback = Option(evalBatchEndCallback))
  def setKVStore(kvStore: String): FitParams = set {
    kvstore = kvStore
    store = None
  }
  def setKVStore(kvStore: KVStore): FitParams = set {
    kvstore = kvStore.`type`
    store = Some(kvStore)
  }
  def setOptimizer(optimizer: Optimizer): FitParams = set(this.optimizer = optimizer)
  def setInitializer(initializer: Initializer): FitParams = set(this.initializer = initializer)
  def setArgParams(argParams: Map[String, NDArray]): FitParams = set(this.argParams = argParams)
  def setAuxParams(auxParams: Map[String, NDArray]): FitParams = set(this.auxParams = auxParams)
  def setAllowMissing(allowMissing: Boolean): FitParams = set(this.allowMissing = allowMissing)
  def setForceRebind(forceRebind: Boolean): FitParams = set(this.forceRebind = forceRebind)
  def setForceInit(forceInit: Boolean): FitParams = set(this.forceInit = forceInit)
  def setMonitor(monitor: Monitor): FitParams = set(this.monitor = Option(monitor))
  def setBeginEpoch(beginEpoch: Int): FitParams = set(this.beginEpoch = beginEpoch)
}
