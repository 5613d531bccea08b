package ai.moxie.module

import ai.moxie._

/** A chain of modules, in which the outputs of each are the data of the next. */
class SequentialModule extends BaseModule with Chained {
  private var stages = Vector.empty[BaseModule]
  private var chain: Option[Symbol] = None

  /** Adds a stage. It is wired to the one before, and gets any labels that it has, whatever
    * "auto_wiring" and "take_labels" say.
    */
  def add(module: BaseModule, kwargs: (String, Boolean)*): SequentialModule = set {
    require(!binded, "expected all stages before bind")
    for ((key, _) <- kwargs)
      require(key == "take_labels" || key == "auto_wiring",
        s"expected take_labels or auto_wiring, found $key")
    chain = Some(owned(chain.fold(module.getSymbol.clone()) { before =>
      module.getSymbol(null,
        module.dataNames.zipWithIndex.map { case (name, i) => name -> before.get(i) }.toMap)
    }))
    stages :+= module
  }

  /** All stages as one symbol. */
  def getSymbol: Symbol =
    chain.getOrElse(throw new IllegalStateException("expected a stage, found none"))
  def dataNames: IndexedSeq[String] = stages.take(1).flatMap(_.dataNames)
  private[module] def labelNames = stages.flatMap(_.defaultWiring.labelNames).distinct

  private[module] def build(wiring: Wiring) = {
    if (wiring.shared.isDefined)
      throw new UnsupportedOperationException(
        "a SequentialModule with a sharedModule is not implemented")
    val peers = stages.zipWithIndex.map { case (stage, position) =>
      val own = stage.defaultWiring.copy(gradReq = wiring.gradReq)
      stage.wired(if (position > 0) own
        else own.copy(wiring.dataNames, inputsNeedGrad = wiring.inputsNeedGrad))
    }
    javaapi.Module.sequential(Java.list(peers))
  }
}
