package ai.moxie

import scala.collection.immutable.ListMap

/** A symbol that is bound to arrays. Writing to one of them changes what the next pass reads. */
final class Executor private[moxie] (symbol: Symbol, bind: => javaapi.Executor)
    extends CompoundResource {
  private val bound = owned(bind)
  private val graph = owned(symbol.clone())

  private def views(peers: => java.util.Map[String, javaapi.NDArray]): Map[String, NDArray] =
    ListMap(Java.pairs(owned(peers)).map { case (name, peer) => name -> NDArray.lent(peer) }: _*)

  /** The arrays that every forward pass writes. */
  val outputs: Array[NDArray] = Java.seq(owned(bound.outputs)).map(NDArray.lent).toArray
  val argDict: Map[String, NDArray] = views(bound.arguments)
  val auxDict: Map[String, NDArray] = views(bound.auxiliaryStates)

  /** The gradients. Looking up an argument that has none gives null. */
  val gradDict: Map[String, NDArray] =
    views(bound.gradients).withDefault(argDict.andThen(_ => null))

  def argArrays: Array[NDArray] = graph.listArguments().map(argDict).toArray
  def gradArrays: Array[NDArray] = graph.listArguments().map(gradDict).toArray
  def auxArrays: Array[NDArray] = graph.listAuxiliaryStates().map(auxDict).toArray

  /** Copies these arrays into the arguments of their names, and computes the outputs. */
  def forward(isTrain: Boolean, kwargs: (String, NDArray)*): Unit = {
    kwargs.foreach { case (name, array) => bound.set(name, array.peer) }
    bound.forward(isTrain)
  }
  def forward(): Unit = forward(isTrain = false)

  /** Computes the gradients, from one for each output or from none if the symbol ends in a loss. */
  def backward(outGrads: Array[NDArray]): Unit = bound.backward(outGrads.map(_.peer): _*)
  def backward(outGrad: NDArray): Unit = bound.backward(outGrad.peer)
  def backward(): Unit = bound.backward()

  def copyParamsFrom(argParams: Map[String, NDArray], auxParams: Map[String, NDArray],
      allowExtraParams: Boolean = false): Unit =
    for ((name, array) <- argParams ++ Java.orEmpty(auxParams))
      if (!allowExtraParams || argDict.contains(name) || auxDict.contains(name))
        bound.set(name, array.peer)
  def copyParamsFrom(argParams: Map[String, NDArray], allowExtraParams: Boolean): Unit =
    copyParamsFrom(argParams, null, allowExtraParams)
  def copyParamsFrom(argParams: Map[String, NDArray]): Unit = copyParamsFrom(argParams, null)

  /** An executor for other shapes of these inputs, which shares the arrays where it can. */
  def reshape(partialShaping: Boolean = false, allowUpSizing: Boolean = false,
      kwargs: Map[String, Shape]): Executor = new Executor(graph,
    bound.reshape(Java.inputs(DataDesc.of(kwargs)), partialShaping, allowUpSizing))

  /** Shows every operator's outputs during each forward pass. Null ends this. */
  def setMonitorCallback(callback: MXMonitorCallback): Unit =
    if (callback == null) bound.setMonitor(null, false)
    else bound.setMonitor((name, array) => callback.invoke(name, NDArray.lent(array)), false)

  def debugStr: String = bound.debugStr
}

/** Sees one output of an operator. The array is disposed of afterwards. */
trait MXMonitorCallback {
  def invoke(name: String, arr: NDArray): Unit
}

private[moxie] object Executor {
  def isInput(name: String): Boolean = name.endsWith("data") || name.endsWith("label")

  def request(name: String): javaapi.GradReq =
    javaapi.GradReq.values.find(_.toString == name).getOrElse {
      throw new IllegalArgumentException(s"expected the gradReq write, add or null, found $name")
    }
}
