package ai.moxie

import ai.moxie.DType.DType

/** A network: a graph of operators from variables to outputs. Its arithmetic needs equal shapes,
  * which lets inference find the one from the other; the broadcast operators take unequal ones.
  */
final class Symbol private[moxie] (private[moxie] val peer: javaapi.Symbol) extends Tensor[Symbol] {

  def op(name: String, attributes: (String, Any)*)(others: Symbol*): Symbol =
    Calls.symbol(name, null, null, this +: others, attributes)

  private[moxie] def combine(stem: String, other: Symbol) =
    op(if (Symbol.broadcasts.value) s"broadcast_$stem" else s"_$stem")(other)

  private[moxie] def annotate(attr: Map[String, String]): Symbol = {
    AttrScope.current.get(Option(attr)).foreach { case (key, value) =>
      peer.setAttribute(key, value)
    }
    this
  }

  /** The last node's name, or null for a group. */
  def name: String = peer.name
  def attr(key: String): Option[String] = Option(peer.attribute(key))
  def listAttr(): Map[String, String] = Java.pairs(peer.attributes).toMap

  /** The attributes of all nodes, by the nodes' names. */
  def attrMap(): Map[String, Map[String, String]] =
    Java.pairs(peer.allAttributes).groupBy(_._1.takeWhile(_ != '$')).map { case (node, pairs) =>
      node -> pairs.map { case (key, value) => key.drop(node.length + 1) -> value }.toMap
    }

  def listArguments(): IndexedSeq[String] = Java.seq(peer.listArguments)
  def listOutputs(): IndexedSeq[String] = Java.seq(peer.listOutputs)
  def listAuxiliaryStates(): IndexedSeq[String] = Java.seq(peer.listAuxiliaryStates)

  /** One output. */
  def get(index: Int): Symbol = new Symbol(peer.get(index))
  def get(name: String): Symbol = new Symbol(peer.get(name))

  /** A group of every variable and every node's outputs, to cut a network with. */
  def getInternals(): Symbol = new Symbol(peer.getInternals)

  /** A copy, in which these symbols take the place of the variables of those names. Its last node
    * gets the name, unless that is null.
    */
  def apply(name: String, symbols: Map[String, Symbol]): Symbol = {
    val copy = peer.replace(Java.map(symbols.map { case (key, symbol) => key -> symbol.peer }))
    if (name != null && copy.name != null) copy.setAttribute("name", name)
    new Symbol(copy)
  }

  override def clone(): Symbol = apply(null, Map.empty)

  /** The shapes of the arguments, outputs and auxiliary states; three nulls unless all follow. */
  def inferShape(kwargs: Map[String, Shape]): Symbol.Inferred[Shape] = complete(
    peer.inferShape(Java.map(kwargs.map { case (key, shape) => key -> shape.peer })))(Shape.of)
  def inferShape(args: IndexedSeq[DataDesc]): Symbol.Inferred[Shape] =
    inferShape(DataDesc.shapes(args))
  def inferShape(args: Shape*): Symbol.Inferred[Shape] = inferShape(byName(args))

  /** Likewise for the dtypes. */
  def inferType(kwargs: Map[String, DType]): Symbol.Inferred[DType] = {
    val known = kwargs.collect {
      case (key, dtype) if dtype != DType.Unknown => key -> DType.peerOf(dtype)
    }
    complete(peer.inferType(Java.map(known)))(DType.of)
  }
  def inferType(args: DType*): Symbol.Inferred[DType] = inferType(byName(args))

  private def byName[A](args: Seq[A]) =
    PerName.fromSeq(args).resolve(listArguments(), needsAll = false)

  private def complete[P, A](found: javaapi.Inferred[P])(convert: P => A): Symbol.Inferred[A] = {
    def all(peers: java.util.List[P]) = if (found.isComplete) Java.seq(peers).map(convert) else null
    (all(found.arguments), all(found.outputs), all(found.auxiliaryStates))
  }

  /** Binds new arrays of zeros. Arguments whose names end in "data" or "label" get no gradient. */
  def simpleBind(ctx: Context, gradReq: String = "write", shapeDict: Map[String, Shape],
      typeDict: Map[String, DType] = null): Executor = {
    val dtypes = Java.orEmpty(typeDict).withDefaultValue(DType.Float32)
    simpleBind(ctx, gradReq,
      DataDesc.of(shapeDict).map(input => input.copy(dtype = dtypes(input.name))))
  }

  def simpleBind(ctx: Context, gradReq: String, descs: IndexedSeq[DataDesc]): Executor = {
    def request(name: String) = Executor.request(if (Executor.isInput(name)) "null" else gradReq)
    new Executor(this, javaapi.Executor.simpleBind(peer, ctx.peer, Java.inputs(descs), request(_)))
  }

  /** Binds your arrays, each set of them as a sequence in the symbol's order or as a map.
    *
    * @param gradReq
    *   "write", "add" or "null": one for all arguments, or one for each
    * @param group2ctx
    *   the device of each ctx_group
    * @param sharedExec
    *   has no effect, since all executors share a pool of memory
    * @param gradsReq
    *   another name for `gradReq`
    */
  def bind(ctx: Context, args: PerName[NDArray], argsGrad: PerName[NDArray] = null,
      gradReq: PerName[String] = "write", auxStates: PerName[NDArray] = null,
      group2ctx: Map[String, Context] = null, sharedExec: Executor = null,
      gradsReq: PerName[String] = null): Executor = {
    def named[A](values: PerName[A], names: Seq[String]) =
      Option(values).fold(Map.empty[String, A])(_.resolve(names, needsAll = true))
    val names = listArguments()
    val arrays = Java.named(named(args, names) ++ named(auxStates, listAuxiliaryStates()))
    val gradients = named(argsGrad, names)
    val requests = named(Option(gradsReq).getOrElse(gradReq), names)
    def request(name: String) =
      Executor.request(gradients.get(name).flatMap(_ => requests.get(name)).getOrElse("null"))
    val groups = Java.map(Java.orEmpty(group2ctx).map { case (group, device) =>
      group -> device.peer
    })
    new Executor(this,
      javaapi.Executor.bind(peer, ctx.peer, arrays, Java.named(gradients), request(_), groups))
  }

  /** Writes a -symbol.json file. */
  def save(fname: String): Unit = peer.save(fname)
  def toJson: String = peer.toJson
  def debugStr: String = peer.debugStr
  override def toString: String = peer.toString
}

/** Makes and loads symbols. It also has every operator, as `X(name, attr)(inputs*)(attributes)`,
  * where the attributes may hold inputs by name. Inputs that are left out become variables.
  */
object Symbol extends SymbolBase {

  /** Of the arguments, the outputs and the auxiliary states. */
  type Inferred[A] = (IndexedSeq[A], IndexedSeq[A], IndexedSeq[A])

  /** A layer's arithmetic must mean the same on symbols as on arrays. */
  private[moxie] val broadcasts = new Ambient(false)

  /** The operators, with typed arguments. */
  val api: SymbolAPI.type = SymbolAPI

  /** The samplers. Their parameters are all numbers or all symbols. */
  val random: SymbolRandomAPI.type = SymbolRandomAPI

  /** Applies any operator by the library's name for it, such as "_contrib_MultiBoxPrior". */
  def create(op: String, name: String = null, attr: Map[String, String] = null)(args: Symbol*)(
      kwargs: Map[String, Any] = null): Symbol = Calls.symbol(op, name, attr, args, kwargs)

  /** An input or a parameter. */
  def Variable(name: String, attr: Map[String, String] = null, shape: Shape = null,
      lrMult: Option[Float] = None, wdMult: Option[Float] = None, dType: DType = null): Symbol = {
    val notes = Map("__shape__" -> Option(shape), "__lr_mult__" -> lrMult, "__wd_mult__" -> wdMult,
      "__dtype__" -> Option(dType).map(_.id))
    val texts = notes.collect { case (key, Some(value)) => key -> value.toString }
    new Symbol(javaapi.Symbol.variable(name)).annotate(Java.orEmpty(attr) ++ texts)
  }

  /** A symbol with the outputs of all these. */
  def Group(symbols: Symbol*): Symbol =
    new Symbol(javaapi.Symbol.group(Java.list(symbols.map(_.peer))))

  def load(fname: String): Symbol = new Symbol(javaapi.Symbol.load(fname))
  def loadJson(json: String): Symbol = new Symbol(javaapi.Symbol.fromJson(json))

  def zeros(shape: Shape, dType: DType = DType.Float32, ctx: Context = null): Symbol =
    Calls.typedSymbol("_zeros", "shape dtype ctx", null, null)(shape, dType, ctx)

  def ones(shape: Shape, dType: DType = DType.Float32, ctx: Context = null): Symbol =
    Calls.typedSymbol("_ones", "shape dtype ctx", null, null)(shape, dType, ctx)

  /** Evenly spaced numbers below `stop`, or without it from 0 to below `start`. */
  def arange(start: Float, stop: Option[Float] = None, step: Float = 1, repeat: Int = 1,
      infer_range: Boolean = false, name: String = null, dType: DType = DType.Float32): Symbol =
    Calls.typedSymbol("_arange", "start stop step repeat infer_range dtype", name, null)(start,
      stop, step, repeat, infer_range, dType)

  def pow(left: Symbol, right: Symbol): Symbol = power(left, right)
  def pow(left: Symbol, right: Double): Symbol = power(left, right)
  def pow(left: Double, right: Symbol): Symbol = power(left, right)
  def max(left: Symbol, right: Symbol): Symbol = maximum(left, right)
  def max(left: Symbol, right: Double): Symbol = maximum(left, right)
  def max(left: Double, right: Symbol): Symbol = maximum(left, right)
  def min(left: Symbol, right: Symbol): Symbol = minimum(left, right)
  def min(left: Symbol, right: Double): Symbol = minimum(left, right)
  def min(left: Double, right: Symbol): Symbol = minimum(left, right)
}

/** Attributes, such as ctx_group, for all the symbols that are made inside `withScope`. */
final case class AttrScope(attr: Map[String, String] = Map.empty) {
  def withScope[T](body: => T): T =
    AttrScope.ambient.withValue(AttrScope(AttrScope.current.attr ++ attr))(body)

  /** The scope's attributes, and over them those given. */
  def get(userDefinedAttr: Option[Map[String, String]]): Map[String, String] = attr ++
    userDefinedAttr.getOrElse(Nil)
}

object AttrScope {
  private val ambient = new Ambient(new AttrScope(Map.empty))

  def current: AttrScope = ambient.value
}
