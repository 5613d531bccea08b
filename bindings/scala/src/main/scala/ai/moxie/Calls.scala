package ai.moxie

/** What the generated operator functions call. `names` are those of arguments, between spaces. */
private[moxie] object Calls {
  private type Arguments = Seq[(String, Any)]

  def onArrays(op: String, inputs: Seq[NDArray], attributes: Arguments, out: Seq[NDArray])
      : NDArrayFuncReturn = {
    val made =
      javaapi.NDArray.invoke(op, Java.arrays(inputs), Java.options(attributes), Java.arrays(out))
    val lineages = inputs.map(_.lineage).toList
    val outputs = if (out.isEmpty) Java.seq(made).map(NDArray.computed(_, lineages)) else out
    // An operator such as reset_arrays only changes its inputs.
    new NDArrayFuncReturn((if (outputs.isEmpty) inputs else outputs).toVector)
  }

  def typed(op: String, names: String, out: Option[NDArray])(values: Any*): NDArrayFuncReturn = {
    val (inputs, attributes) = arguments(names, values).partition(pair => holdsTensors(pair._2))
    onArrays(op, inputs.flatMap(pair => tensors[NDArray](op, pair._2)), attributes, out.toList)
  }

  def untyped(
      op: String, names: String, kwargs: Map[String, Any], args: Seq[Any]): NDArrayFuncReturn = {
    val (inputs, values) = args.partition(holdsTensors)
    val keys = names.split(' ').filter(_.nonEmpty).toVector
    require(values.size <= keys.size,
      s"$op: expected at most ${keys.size} attributes, found ${values.size}")
    val named = Java.orEmpty(kwargs)
    val out = named.get("out").toList.flatMap(tensors[NDArray](op, _))
    val arrays = inputs.flatMap {
      case outputs: NDArrayFuncReturn => outputs.arr
      case other                      => tensors[NDArray](op, other)
    }
    onArrays(op, arrays, keys.zip(values) ++ (named - "out"), out)
  }

  def typedSymbol(op: String, names: String, name: String, attr: Map[String, String])(
      values: Any*): Symbol = {
    val (lists, others) = arguments(names, values).partition(_._2.isInstanceOf[Array[Symbol]])
    symbol(op, name, attr, lists.flatMap(pair => tensors[Symbol](op, pair._2)), others)
  }

  def symbol(op: String, name: String, attr: Map[String, String], args: Seq[Symbol],
      kwargs: Iterable[(String, Any)]): Symbol = {
    val (inputs, attributes) =
      Option(kwargs).toList.flatten.partition(pair => holdsTensors(pair._2))
    require(args.isEmpty || inputs.isEmpty,
      s"$op: expected inputs by position or by name, found both")
    val named = inputs.flatMap { case (key, value) =>
      tensors[Symbol](op, value).map(key -> _.peer)
    }
    val options = Java.options(attributes)
    val chosen = NameManager.current.get(Option(name), op.toLowerCase(java.util.Locale.ROOT))
    val made =
      if (named.isEmpty) javaapi.Symbol.create(op, chosen, Java.list(args.map(_.peer)), options)
      else javaapi.Symbol.create(op, chosen, Java.map(named), options)
    new Symbol(made).annotate(attr)
  }

  def holdsTensors(value: Any): Boolean = elements(value).exists(_.isInstanceOf[Tensor[_]])

  private def arguments(names: String, values: Seq[Any]): Arguments =
    names.split(' ').toVector.zip(values).filter { case (_, value) =>
      value != null && value != None
    }

  private def elements(value: Any): Seq[Any] = value match {
    case items: Array[AnyRef] => items.toVector
    case items: Iterable[_]   => items.toVector
    case Some(item)           => elements(item)
    case _                    => List(value)
  }

  private def tensors[T](op: String, value: Any)(implicit kind: reflect.ClassTag[T]): Seq[T] =
    elements(value).map {
      case kind(tensor) => tensor
      case other =>
        throw new IllegalArgumentException(
          s"$op: expected a ${kind.runtimeClass.getSimpleName}, found $other")
    }
}
