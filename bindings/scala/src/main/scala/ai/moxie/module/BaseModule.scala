package ai.moxie.module

import ai.moxie._
import ai.moxie.optimizer.{BuiltinOptimizer, SGD}

/** What a native module is made with, and cannot change later. */
private[moxie] final case class Wiring(dataNames: Seq[String], labelNames: Seq[String],
    inputsNeedGrad: Boolean = false, gradReq: String = "write",
    shared: Option[javaapi.Module] = None)

/** A network with its parameters, which takes batches of any size. Bind it, initialize its
  * parameters and its optimizer, and then run it; or let `fit` do all that.
  */
abstract class BaseModule private[module] () extends CompoundResource with Loops {
  private var made: Option[(Wiring, javaapi.Module)] = None
  private var inputs: Option[(IndexedSeq[DataDesc], IndexedSeq[DataDesc])] = None
  private var forTraining, hasParams = false
  private var optimizing: Option[(BuiltinOptimizer, javaapi.Optimizer)] = None
  private var updates = 0

  def getSymbol: Symbol
  def dataNames: IndexedSeq[String]
  private[module] def labelNames: IndexedSeq[String]
  private[module] def build(wiring: Wiring): javaapi.Module
  private[module] def inBucket(batch: javaapi.DataBatch, key: AnyRef): javaapi.DataBatch = batch

  def binded: Boolean = inputs.isDefined
  def paramsInitialized: Boolean = hasParams
  def optimizerInitialized: Boolean = optimizing.isDefined
  def dataShapes: IndexedSeq[DataDesc] = bound._1
  def labelShapes: IndexedSeq[DataDesc] = bound._2
  def outputNames: IndexedSeq[String] = getSymbol.listOutputs()
  def outputShapes: IndexedSeq[(String, Shape)] =
    outputNames.zip(getSymbol.inferShape(dataShapes ++ labelShapes)._2)

  private def bound =
    inputs.getOrElse(throw new IllegalStateException("expected a call of bind first"))

  /** The module's labels that the symbol has, or else the variables whose names end in "label". */
  private[module] def defaultWiring: Wiring = {
    val variables = getSymbol.listArguments().diff(dataNames)
    val named = Option(labelNames).toVector.flatten.intersect(variables)
    Wiring(dataNames, if (named.nonEmpty) named else variables.filter(_.endsWith("label")))
  }

  private def wiring = made.fold(defaultWiring)(_._1)
  private[module] def native: javaapi.Module = made.fold(wired(defaultWiring))(_._2)

  /** The native module for this wiring. A new one takes over the old one's parameters. */
  private[module] def wired(wanted: Wiring): javaapi.Module =
    made.filter(_._1 == wanted).map(_._2).getOrElse {
      val fresh = owned(build(wanted))
      for ((_, old) <- made) ResourceScope.using() {
        if (hasParams) fresh.setParams(old.getParams, true, true)
        optimizing.foreach(both => fresh.setOptimizer(both._2))
        old.close()
      }
      made = Some(wanted -> fresh)
      fresh
    }

  /** Gives the shapes of the inputs, which settle those of the parameters. Inputs whose names the
    * symbol lacks, such as an iterator's "label", stand for the module's own in order.
    *
    * @param sharedModule
    *   has parameters that this one uses too, and the same optimizer
    */
  def bind(dataShapes: IndexedSeq[DataDesc], labelShapes: Option[IndexedSeq[DataDesc]] = None,
      forTraining: Boolean = true, inputsNeedGrad: Boolean = false, forceRebind: Boolean = false,
      sharedModule: Option[BaseModule] = None, gradReq: String = "write"): Unit =
    if (forceRebind || !binded) {
      val own = defaultWiring
      val data = matched(dataShapes, own.dataNames)
      val provided = labelShapes.flatMap(Option(_)).getOrElse(Vector.empty)
      val labels = matched(provided, own.labelNames)
      val labelNames =
        if (labels.isEmpty) own.labelNames.diff(data.map(_.name)) else labels.map(_.name)
      wired(Wiring(data.map(_.name), labelNames, inputsNeedGrad, gradReq,
          sharedModule.map(_.native))).bind(Java.inputs(data ++ labels))
      inputs = Some(data -> labels)
      this.forTraining = forTraining
      for (other <- sharedModule) {
        hasParams = other.hasParams
        optimizing = other.optimizing
      }
    }

  def bind(forTraining: Boolean, inputsNeedGrad: Boolean, forceRebind: Boolean,
      dataShape: DataDesc*): Unit =
    bind(dataShape.toVector, None, forTraining, inputsNeedGrad, forceRebind)

  private def matched(inputs: IndexedSeq[DataDesc], names: Seq[String]) =
    if (inputs.map(_.name).diff(getSymbol.listArguments()).isEmpty) inputs
    else if (names.isEmpty) Vector.empty
    else {
      require(inputs.size == names.size,
        s"expected the inputs ${names.mkString(", ")}, found ${inputs.map(_.name).mkString(", ")}")
      inputs.zip(names).map { case (input, name) => input.copy(name = name) }
    }

  /** Changes the shapes that the module reports. Batches of another size need no such call. */
  def reshape(
      dataShapes: IndexedSeq[DataDesc], labelShapes: Option[IndexedSeq[DataDesc]] = None): Unit =
    inputs = Some(matched(dataShapes, wiring.dataNames) -> matched(
      labelShapes.getOrElse(Vector.empty), wiring.labelNames))

  /** Gives the parameters values, unless they have some and `forceInit` is false. Those in the maps
    * are copied, and the initializer fills the rest. Other names in the maps are ignored.
    *
    * @param allowMissing
    *   whether a map that is given may lack some
    */
  def initParams(initializer: Initializer = new Uniform(0.01f),
      argParams: Map[String, NDArray] = null, auxParams: Map[String, NDArray] = null,
      allowMissing: Boolean = false, forceInit: Boolean = false, allowExtra: Boolean = false)
      : Unit =
    if (forceInit || !hasParams) {
      if (!allowMissing) {
        requireAll(paramNames, argParams)
        requireAll(getSymbol.listAuxiliaryStates(), auxParams)
      }
      val supplied = Model.joined(argParams, auxParams)
      if (hasParams && initializer != null) refill(initializer, supplied.keySet)
      native.setParams(Java.named(supplied), true, true)
      if (initializer != null) native.initParams(initializer.peer)
      hasParams = true
    }

  private def paramNames = getSymbol.listArguments().diff(wiring.dataNames ++ wiring.labelNames)

  private def requireAll(names: Seq[String], params: Map[String, NDArray]): Unit =
    for (name <- names if params != null)
      require(params.contains(name),
        s"expected a value for $name, found only ${params.keys.mkString(", ")}")

  private def refill(initializer: Initializer, spared: Set[String]): Unit = ResourceScope.using() {
    val values = native.getParams
    for ((name, value) <- Java.pairs(values) if !spared(name))
      initializer.peer.init(name.drop("arg:".length), value.set(0))
    native.setParams(values, false, false): Unit
  }

  /** Copies parameters in. With `allowMissing`, the others keep their values. */
  def setParams(argParams: Map[String, NDArray], auxParams: Map[String, NDArray],
      allowMissing: Boolean = false, forceInit: Boolean = true, allowExtra: Boolean = false): Unit =
    initParams(null, argParams, auxParams, allowMissing, forceInit)

  /** Copies of the arguments and of the auxiliary states. */
  def getParams: (Map[String, NDArray], Map[String, NDArray]) =
    Model.split(NDArray.named(native.getParams))

  def saveParams(fname: String): Unit =
    ResourceScope.using()(javaapi.NDArray.save(fname, native.getParams))

  def loadParams(fname: String): Unit = ResourceScope.using() {
    val (argParams, auxParams) = Model.loadParams(fname)
    setParams(argParams, auxParams)
  }

  /** Sets the optimizer, unless there is one and `forceInit` is false.
    *
    * @param kvstore
    *   a type of store; with a distributed one, the module trains together with the other workers'
    * @param resetOptimizer
    *   whether gradients are divided by the batch size, or scaled as the optimizer says
    */
  def initOptimizer(kvstore: String = "local", optimizer: Optimizer = new SGD,
      resetOptimizer: Boolean = true, forceInit: Boolean = false): Unit =
    if (forceInit || !optimizerInitialized) {
      val store = KVStore.create(Option(kvstore).getOrElse("local"))
      val scale =
        try {
          native.setKVStore(store.peer)
          batchScale.map(_ / store.summedWorkers)
        } finally store.dispose()
      val builtin = BuiltinOptimizer.of(optimizer)
      val opened = owned(builtin.open(if (resetOptimizer) scale else Some(builtin.gradientScale)))
      native.setOptimizer(opened)
      def named(key: Either[Int, String]) = key.left.map(paramNames).merge
      for ((key, factor) <- builtin.lrMult) native.setRateMultiplier(named(key), factor.toDouble)
      for ((key, factor) <- builtin.wdMult) native.setDecayMultiplier(named(key), factor.toDouble)
      optimizing = Some(builtin -> opened)
      updates = 0
      scheduleNextUpdate()
    }

  // The library divides by the extent of the first axis, which is not always the batch's.
  private def batchScale = dataShapes.headOption.flatMap { first =>
    Some(DataDesc.getBatchAxis(Some(first.layout)))
      .filter(_ > 0)
      .map(axis => 1f / first.shape(axis))
  }

  private[module] def scheduleNextUpdate(): Unit = {
    updates += 1
    optimizing.foreach { case (builtin, opened) => builtin.prepare(opened, updates) }
  }

  private[module] def peerOf(batch: DataBatch): javaapi.DataBatch = inBucket(new javaapi.DataBatch(
      Java.arrays(batch.data), Java.arrays(batch.label)).withPad(batch.pad), batch.bucketKey)

  /** Computes the outputs: by default for training, if the module was bound for that. */
  def forward(dataBatch: DataBatch, isTrain: Option[Boolean] = None): Unit = {
    val hasLabels = wiring.labelNames.isEmpty || dataBatch.label != null && dataBatch.label.nonEmpty
    native.forward(peerOf(dataBatch), isTrain.getOrElse(forTraining && hasLabels))
  }
  def forward(dataBatch: DataBatch, isTrain: Boolean): Unit = forward(dataBatch, Some(isTrain))

  /** Computes the gradients, from one for each output or from none if the symbol ends in a loss. */
  def backward(outGrads: Array[NDArray] = null): Unit =
    native.backward(Option(outGrads).toList.flatMap(_.map(_.peer)): _*)

  def forwardBackward(dataBatch: DataBatch): Unit = {
    forward(dataBatch, isTrain = true)
    backward()
  }

  /** Applies the optimizer to the gradients. */
  def update(): Unit = {
    native.update()
    scheduleNextUpdate()
  }

  def updateMetric(evalMetric: EvalMetric, labels: IndexedSeq[NDArray]): Unit = {
    val outputs = Java.seq(native.getOutputs).map(NDArray.lent)
    try evalMetric.update(labels, outputs)
    finally outputs.foreach(_.dispose())
  }

  /** The outputs of the last forward pass. The next one may overwrite them. */
  def getOutputsMerged(): IndexedSeq[NDArray] = NDArray.all(native.getOutputs)

  /** The gradient of each data array, if the module was bound with `inputsNeedGrad`. */
  def getInputGradsMerged(): IndexedSeq[NDArray] = NDArray.all(native.getInputGrads)

  /** The same, each as a sequence of one array that has the rows of all devices. */
  def getOutputs(): IndexedSeq[IndexedSeq[NDArray]] = getOutputsMerged().map(Vector(_))
  def getInputGrads(): IndexedSeq[IndexedSeq[NDArray]] = getInputGradsMerged().map(Vector(_))

  /** Shows the monitor the parameters and the outputs at each `toc`. */
  def installMonitor(monitor: Monitor): Unit = monitor.watch(this) {
    val (arguments, states) = getParams
    outputNames.zip(getOutputsMerged()) ++ (arguments ++ states).toList.sortBy(_._1)
  }

  /** Writes a checkpoint, and perhaps PREFIX-EPOCH.state with the optimizer's state. */
  def saveCheckpoint(prefix: String, epoch: Int, saveOptStates: Boolean = false): Unit =
    if (saveOptStates) native.saveTraining(prefix, epoch, null)
    else native.saveCheckpoint(prefix, epoch)
}
