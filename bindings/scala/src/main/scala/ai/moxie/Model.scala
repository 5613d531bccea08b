package ai.moxie

import java.util.Locale

/** Checkpoints: PREFIX-symbol.json and PREFIX-EPOCH.params, which MXNet can read too. */
object Model {
  private[moxie] type Params = Map[String, NDArray]

  def saveCheckpoint(prefix: String, epoch: Int, symbol: Symbol, argParams: Map[String, NDArray],
      auxParams: Map[String, NDArray]): Unit = {
    symbol.save(s"$prefix-symbol.json")
    NDArray.save(paramsFile(prefix, epoch), joined(argParams, auxParams))
  }

  /** The symbol, its arguments and its auxiliary states. */
  def loadCheckpoint(
      prefix: String, epoch: Int): (Symbol, Map[String, NDArray], Map[String, NDArray]) = {
    val (argParams, auxParams) = loadParams(paramsFile(prefix, epoch))
    (Symbol.load(s"$prefix-symbol.json"), argParams, auxParams)
  }

  /** Likewise from an ONNX file. */
  def loadOnnx(path: String): (Symbol, Map[String, NDArray], Map[String, NDArray]) = {
    val model = javaapi.Checkpoint.loadOnnx(path)
    val (argParams, auxParams) = split(NDArray.named(model.params))
    (new Symbol(model.symbol), argParams, auxParams)
  }

  /** `inputs` are those whose shapes the symbol does not declare. An extent of -1 stays open. */
  def saveOnnx(path: String, symbol: Symbol, argParams: Map[String, NDArray],
      auxParams: Map[String, NDArray], inputs: Iterable[DataDesc] = Nil): Unit =
    new javaapi.Checkpoint(symbol.peer, Java.named(joined(argParams, auxParams)))
      .saveOnnx(path, Java.inputs(inputs))

  private def paramsFile(prefix: String, epoch: Int) =
    "%s-%04d.params".formatLocal(Locale.ROOT, prefix, epoch)

  private[moxie] def loadParams(file: String): (Params, Params) = {
    val arrays = NDArray.load2Map(file)
    for (name <- arrays.keys)
      require(name.startsWith("arg:") || name.startsWith("aux:"),
        s"$file: expected names that start with arg: or aux:, found $name")
    split(arrays)
  }

  private[moxie] def joined(argParams: Params, auxParams: Params): Params = {
    def tagged(tag: String, params: Params) = Java.orEmpty(params).map { case (name, array) =>
      s"$tag$name" -> array
    }
    tagged("arg:", argParams) ++ tagged("aux:", auxParams)
  }

  private[moxie] def split(arrays: Iterable[(String, NDArray)]): (Params, Params) = {
    def tagged(tag: String) = arrays.collect {
      case (name, array) if name.startsWith(tag) => name.drop(tag.length) -> array
    }.toMap
    (tagged("arg:"), tagged("aux:"))
  }
}
