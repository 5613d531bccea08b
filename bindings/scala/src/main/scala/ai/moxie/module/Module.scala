package ai.moxie.module

import ai.moxie._
import ai.moxie.optimizer.SGD

/** A symbol with its parameters, which are all its variables but the data and the labels.
  *
  * @param contexts
  *   the devices that share each batch
  * @param workLoadList
  *   each device's share; by default they are equal
  * @param fixedParamNames
  *   the parameters that are not trained
  * @param precision
  *   the type of products and activations: float16 or bfloat16 for mixed precision
  */
class Module(symbolVar: Symbol, val dataNames: IndexedSeq[String] = IndexedSeq("data"),
    private[module] val labelNames: IndexedSeq[String] = IndexedSeq("softmax_label"),
    contexts: Array[Context] = Context.cpu(), workLoadList: Option[IndexedSeq[Float]] = None,
    fixedParamNames: Option[Set[String]] = None, precision: DType.DType = DType.Float32)
    extends BaseModule {
  private val symbol = owned(symbolVar.clone())
  private var savedTraining: Option[(String, Int)] = None

  def getSymbol: Symbol = symbol

  private[module] def build(wiring: Wiring): javaapi.Module = {
    val builder = javaapi.Module
      .builder(symbol.peer)
      .dataNames(wiring.dataNames: _*)
      .labelNames(wiring.labelNames: _*)
      .fixedNames(fixedParamNames.toList.flatten: _*)
      .contexts(contexts.map(_.peer): _*)
      .inputsNeedGrad(wiring.inputsNeedGrad)
      .precision(javaapi.DType.fromId(precision.id))
      .sharing(wiring.shared.orNull)
    if (wiring.gradReq == "null")
      builder.fixedNames(symbol.listArguments().diff(wiring.dataNames ++ wiring.labelNames): _*)
    else builder.gradReq(Executor.request(wiring.gradReq))
    workLoadList.foreach(shares => builder.workLoad(shares.map(_.toDouble): _*))
    builder.build()
  }

  override def initOptimizer(kvstore: String = "local", optimizer: Optimizer = new SGD,
      resetOptimizer: Boolean = true, forceInit: Boolean = false): Unit = {
    super.initOptimizer(kvstore, optimizer, resetOptimizer, forceInit)
    for ((prefix, epoch) <- savedTraining) native.resumeTraining(prefix, epoch, null)
    savedTraining = None
  }
}

object Module {

  /** A module with a checkpoint's parameters.
    *
    * @param loadOptimizerStates
    *   whether `initOptimizer` restores what `saveOptStates` wrote
    */
  def loadCheckpoint(prefix: String, epoch: Int, loadOptimizerStates: Boolean = false,
      dataNames: IndexedSeq[String] = IndexedSeq("data"),
      labelNames: IndexedSeq[String] = IndexedSeq("softmax_label"),
      contexts: Array[Context] = Context.cpu(), workLoadList: Option[IndexedSeq[Float]] = None,
      fixedParamNames: Option[Set[String]] = None, precision: DType.DType = DType.Float32): Module =
    ResourceScope.using() {
      val (symbol, argParams, auxParams) = Model.loadCheckpoint(prefix, epoch)
      val module =
        new Module(symbol, dataNames, labelNames, contexts, workLoadList, fixedParamNames,
          precision)
      // Which variables are inputs is settled only by `bind`; running without a weight is an error.
      module.setParams(argParams, auxParams, allowMissing = true)
      if (loadOptimizerStates) module.savedTraining = Some(prefix -> epoch)
      module
    }

  final class Builder(modelDef: Symbol) extends Chained {
    private var dataNames = Vector("data")
    private var labelNames = Vector("softmax_label")
    private var contexts = Array(Context.cpu())
    private var workLoad: Option[IndexedSeq[Float]] = None
    private var fixedNames: Option[Set[String]] = None
    private var precision = DType.Float32

    def setContext(ctx: Context*): Builder = set(this.contexts = ctx.toArray)
    def setDataNames(name: String*): Builder = set(this.dataNames = name.toVector)
    def setLabelNames(name: String*): Builder = set(this.labelNames = Option(name).toVector.flatten)
    def setWorkLoadList(workload: Float*): Builder = set(this.workLoad = Some(workload.toVector))
    def setFixedParamNames(name: String*): Builder = set(this.fixedNames = Some(name.toSet))
    def setPrecision(dtype: DType.DType): Builder = set(this.precision = dtype)

    def build(): Module =
      new Module(modelDef, dataNames, labelNames, contexts, workLoad, fixedNames, precision)
  }
}
