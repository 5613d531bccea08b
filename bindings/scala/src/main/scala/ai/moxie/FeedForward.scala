package ai.moxie

import org.slf4j.Logger

import ai.moxie.io.ResizeIter
import ai.moxie.module.{FitParams, Module}
import ai.moxie.optimizer.SGD

/** A symbol with its parameters and the settings of its training. Its inputs are the variables that
  * the iterator names, or else those whose names end in "data" and "label".
  *
  * @param epochSize
  *   the batches in an epoch, or -1 for one pass
  * @param batchSize
  *   has no effect, since the iterator decides
  * @param allowExtraParams
  *   whether the maps may have names that the symbol lacks
  */
class FeedForward(symbol: Symbol, ctx: Array[Context] = Context.cpu(), numEpoch: Int = -1,
    val epochSize: Int = -1, optimizer: Optimizer = new SGD,
    initializer: Initializer = new Uniform(0.01f), batchSize: Int = 128,
    argParams: Map[String, NDArray] = null, auxParams: Map[String, NDArray] = null,
    allowExtraParams: Boolean = false, val beginEpoch: Int = 0)
    extends CompoundResource {
  private val graph = owned(symbol.clone())
  private var params: Model.Params = Map.empty
  private var module: Option[Module] = None
  private var monitor: Option[Monitor] = None

  locally {
    val known = (graph.listArguments() ++ graph.listAuxiliaryStates()).toSet
    for (name <- Java.orEmpty(argParams).keys ++ Java.orEmpty(auxParams).keys)
      require(allowExtraParams || known(name), s"expected parameters of the symbol, found $name")
    params = owned(Model.joined(argParams, auxParams).map { case (name, array) =>
      name -> NDArray.lent(array.peer.share)
    })
  }

  private def current = module.fold(Model.split(params))(_.getParams)

  def getArgParams: Map[String, NDArray] = current._1
  def getAuxParams: Map[String, NDArray] = current._2

  /** Sets what watches `fit`. */
  def setMonitor(m: Monitor): Unit = monitor = Option(m)
  def unsetMonitor(): Unit = monitor = None

  private def open(
      data: DataIter, fill: Initializer, workLoad: Option[IndexedSeq[Float]]): Module = {
    def endingIn(end: String) = graph.listArguments().filter(_.endsWith(end))
    val fresh = owned(new Module(graph, endingIn("data"), endingIn("label"), ctx, workLoad))
    ResourceScope.using() {
      val (arguments, states) = current
      fresh.bindTo(data, forTraining = fill != null, forceRebind = false)
      fresh.initParams(fill, arguments, states, allowMissing = fill != null)
    }
    module.foreach(_.dispose())
    module = Some(fresh)
    fresh
  }

  /** Trains from `beginEpoch` until `numEpoch`, with a fresh state of the optimizer.
    *
    * @param evalData
    *   is scored after each epoch, unless it is null
    * @param kvStore
    *   a [[KVStore]] or its type; `kvStoreType` is another name for it
    */
  def fit(trainData: DataIter, evalData: DataIter = null, evalMetric: EvalMetric = new Accuracy,
      kvStore: AnyRef = "local", epochEndCallback: EpochEndCallback = null,
      batchEndCallback: BatchEndCallback = null, logger: Logger = null,
      workLoadList: Seq[Float] = null, kvStoreType: String = null): Unit = {
    require(numEpoch >= 0, s"expected a numEpoch of at least 0, found $numEpoch")
    // Unlike a module, this counts batches from 1.
    val afterBatch = Option(batchEndCallback).map[BatchEndCallback](callback =>
      (epoch, batch, metric) => callback.invoke(epoch, batch + 1, metric))
    val settings = new FitParams()
      .setEvalMetric(evalMetric)
      .setOptimizer(optimizer)
      .setBeginEpoch(beginEpoch)
      .setEpochEndCallback(epochEndCallback)
      .setBatchEndCallback(afterBatch.orNull)
      .setMonitor(monitor.orNull)
    Option[AnyRef](kvStoreType).orElse(Option(kvStore)).foreach {
      case store: KVStore => settings.setKVStore(store)
      case name           => settings.setKVStore(name.toString)
    }
    val trained = open(trainData, initializer, Option(workLoadList).map(_.toVector))
    Option(logger).foreach(trained.logger = _)
    trainData.reset()
    val batches = if (epochSize > 0) new ResizeIter(trainData, epochSize, false) else trainData
    trained.fit(batches, Option(evalData), numEpoch, settings)
  }

  /** An array for each output, with the rows of one pass, or of `numBatch` batches, and no padding.
    */
  def predict(data: DataIter, numBatch: Int = -1): Array[NDArray] =
    module.getOrElse(open(data, null, None)).predict(data, numBatch).toArray

  /** Writes a checkpoint. */
  def save(prefix: String, epoch: Int = numEpoch): Unit = ResourceScope.using() {
    require(epoch >= 0, s"expected an epoch of at least 0, found $epoch")
    val (arguments, states) = current
    Model.saveCheckpoint(prefix, epoch, graph, arguments, states)
  }
}

object FeedForward {

  /** A model with a checkpoint's parameters, whose training goes on from that epoch. */
  def load(prefix: String, epoch: Int, ctx: Array[Context] = Context.cpu(), numEpoch: Int = -1,
      epochSize: Int = -1, optimizer: Optimizer = new SGD,
      initializer: Initializer = new Uniform(0.01f), batchSize: Int = 128,
      allowExtraParams: Boolean = false): FeedForward = ResourceScope.using() {
    val (symbol, args, aux) = Model.loadCheckpoint(prefix, epoch)
    new FeedForward(symbol, ctx, numEpoch, epochSize, optimizer, initializer, batchSize, args, aux,
      allowExtraParams, epoch)
  }

  def newBuilder(modelDef: Symbol): Builder = new Builder(modelDef)

  final class Builder private[FeedForward] (modelDef: Symbol) extends Chained {
    private val fit = new FitParams
    private var ctx = Array(Context.cpu())
    private var numEpoch, epochSize = -1
    private var batchSize = 128
    private var allowExtraParams = false
    private var trainData, evalData: DataIter = _
    private var logger: Logger = _
    private var workLoadList: Seq[Float] = _

    def setContext(ctx: Array[Context]): Builder = set(this.ctx = ctx)
    def setNumEpoch(numEpoch: Int): Builder = set(this.numEpoch = numEpoch)
    def setEpochSize(epochSize: Int): Builder = set(this.epochSize = epochSize)
    def setBatchSize(batchSize: Int): Builder = set(this.batchSize = batchSize)
    def setAllowExtraParams(allowExtraParams: Boolean): Builder =
      set(this.allowExtraParams = allowExtraParams)
    def setTrainData(trainData: DataIter): Builder = set(this.trainData = trainData)
    def setEvalData(evalData: DataIter): Builder = set(this.evalData = evalData)
    def setLogger(logger: Logger): Builder = set(this.logger = logger)
    def setWorkLoadList(workLoadList: Seq[Float]): Builder = set(this.workLoadList = workLoadList)
    def setOptimizer(opt: Optimizer): Builder = set(fit.setOptimizer(opt))
    def setInitializer(initializer: Initializer): Builder = set(fit.setInitializer(initializer))
    def setArgParams(argParams: Map[String, NDArray]): Builder = set(fit.setArgParams(argParams))
    def setAuxParams(auxParams: Map[String, NDArray]): Builder = set(fit.setAuxParams(auxParams))
    def setBeginEpoch(beginEpoch: Int): Builder = set(fit.setBeginEpoch(beginEpoch))
    def setEvalMetric(metric: EvalMetric): Builder = set(fit.setEvalMetric(metric))
    def setKVStore(kv: KVStore): Builder = set(fit.setKVStore(kv))
    def setKVStore(kv: String): Builder = set(fit.setKVStore(kv))
    def setEpochEndCallback(epochEndCallback: EpochEndCallback): Builder =
      set(fit.setEpochEndCallback(epochEndCallback))
    def setBatchEndCallback(batchEndCallback: BatchEndCallback): Builder =
      set(fit.setBatchEndCallback(batchEndCallback))

    /** The model, untrained. */
    def setup(): FeedForward = new FeedForward(modelDef, ctx, numEpoch, epochSize, fit.optimizer,
      fit.initializer, batchSize, fit.argParams, fit.auxParams, allowExtraParams, fit.beginEpoch)

    /** The model, trained. */
    def build(): FeedForward = {
      require(trainData != null, "expected a call of setTrainData before build")
      val model = setup()
      val store = fit.store.getOrElse[AnyRef](fit.kvstore)
      model.fit(trainData, evalData, fit.evalMetric, store, fit.epochEndCallback.orNull,
        fit.batchEndCallback.orNull, logger, workLoadList)
      model
    }
  }
}
