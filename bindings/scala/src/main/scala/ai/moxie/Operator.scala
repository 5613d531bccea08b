package ai.moxie

import ai.moxie.DType.DType
import ai.moxie.javaapi.CustomOperator

/** The two passes of an operator of your own. Their arrays are disposed of afterwards. Every `req`
  * is "write", since the library adds gradients up itself.
  */
abstract class CustomOp {
  def forward(isTrain: Boolean, req: Array[String], inData: Array[NDArray], outData: Array[NDArray],
      aux: Array[NDArray]): Unit

  def backward(req: Array[String], outGrad: Array[NDArray], inData: Array[NDArray],
      outData: Array[NDArray], inGrad: Array[NDArray], aux: Array[NDArray]): Unit

  /** Stores a result as `req` asks. */
  def assign(dst: NDArray, req: String, src: NDArray): Unit = req match {
    case "write" | "inplace" => dst.set(src)
    case "add"               => dst += src
    case other => require(other == "null", s"expected write, inplace, add or null, found $other")
  }
}

/** Describes an operator of your own. Inferred triples are of the arguments, the outputs and the
  * auxiliary states, of which the last may be null.
  *
  * @param needTopGrad
  *   false for a loss, whose backward pass needs no gradients of the outputs
  */
abstract class CustomOpProp(needTopGrad: Boolean = false) {

  /** The attributes of the use that is being asked about. */
  protected var kwargs: Map[String, String] = Map.empty

  def listArguments(): Array[String]
  def listOutputs(): Array[String]
  def listAuxiliaryStates(): Array[String] = null
  def inferShape(inShape: Array[Shape]): (Array[Shape], Array[Shape], Array[Shape])

  /** By default all are the first argument's. */
  def inferType(inType: Array[DType]): (Array[DType], Array[DType], Array[DType]) = {
    def like(names: Array[String]) =
      Operator.orEmpty(names).map(_ => inType.headOption.getOrElse(DType.Float32)).toArray
    (like(listArguments()), like(listOutputs()), like(listAuxiliaryStates()))
  }

  /** Those of the given numbers whose arrays the backward pass reads. */
  def declareBackwardDependency(
      outGrad: Array[Int], inData: Array[Int], outData: Array[Int]): Array[Int] =
    (if (needTopGrad) outGrad else Array.empty[Int]) ++ inData ++ outData

  def createOperator(ctx: String, inShapes: Array[Array[Int]], inDtypes: Array[Int]): CustomOp

  private[moxie] def asking[A](attributes: Map[String, String])(question: => A): A = synchronized {
    kwargs = attributes
    question
  }
}

object Operator {
  private type Peers[A] = java.util.List[A]

  /** Makes the name known, as the `op_type` of the operator Custom. */
  def register(regName: String, opProp: CustomOpProp): Unit = CustomOperator
    .register(regName, attributes => new Described(opProp, Java.pairs(attributes).toMap))

  private[moxie] def orEmpty[A](items: Array[A]): Vector[A] =
    if (items == null) Vector.empty else items.toVector

  private final class Described(prop: CustomOpProp, attributes: Map[String, String])
      extends CustomOperator {
    private def ask[A](question: => A) = prop.asking(attributes)(question)

    private def joined[A, P](found: (Array[A], Array[A], Array[A]))(convert: A => P) =
      Java.list(Vector(found._1, found._2, found._3).flatMap(orEmpty(_)).map(convert))

    override def arguments: Peers[String] = Java.list(orEmpty(ask(prop.listArguments())))
    override def outputs: Peers[String] = Java.list(orEmpty(ask(prop.listOutputs())))
    override def auxiliaryStates: Peers[String] =
      Java.list(orEmpty(ask(prop.listAuxiliaryStates())))

    override def isLoss: Boolean = {
      val (heads, others) = Array.range(0, 2 * outputs.size + arguments.size).splitAt(outputs.size)
      val (inData, outData) = others.splitAt(arguments.size)
      !ask(prop.declareBackwardDependency(heads, inData, outData)).exists(heads.contains(_))
    }

    override def inferShapes(known: Peers[javaapi.Shape]): Peers[javaapi.Shape] =
      joined(ask(prop.inferShape(Java.seq(known).map(Shape.of).toArray)))(_.peer)

    override def inferTypes(known: Peers[javaapi.DType]): Peers[javaapi.DType] =
      joined(ask(prop.inferType(Java.seq(known).map(DType.of).toArray)))(DType.peerOf)

    def createKernel(context: javaapi.Context, shapes: Peers[javaapi.Shape],
        dtypes: Peers[javaapi.DType]): CustomOperator.Kernel =
      new Passes(ask(prop.createOperator(context.toString, Java.seq(shapes).map(_.toArray).toArray,
            Java.seq(dtypes).map(_.id).toArray)))
  }

  private final class Passes(op: CustomOp) extends CustomOperator.Kernel {
    private def lent(arrays: Peers[javaapi.NDArray]) = Java.seq(arrays).map(NDArray.lent).toArray
    private def writes(arrays: Peers[javaapi.NDArray]) = Array.fill(arrays.size)("write")

    def forward(all: CustomOperator.Operands): Unit = op.forward(all.isTraining,
      writes(all.outputs), lent(all.inputs), lent(all.outputs), lent(all.auxiliaryStates))

    def backward(all: CustomOperator.Operands): Unit =
      op.backward(writes(all.inputGradients), lent(all.outputGradients), lent(all.inputs),
        lent(all.outputs), lent(all.inputGradients), lent(all.auxiliaryStates))
  }
}
