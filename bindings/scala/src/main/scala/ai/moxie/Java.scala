package ai.moxie

import java.{util => ju}

/** Collections for and from the Java package. Scala 2.12 and 2.13 have no converters in common. */
private[moxie] object Java {
  def list[A](items: Iterable[A]): ju.List[A] = {
    val list = new ju.ArrayList[A]
    items.foreach(list.add)
    list
  }

  def map[A](pairs: Iterable[(String, A)]): ju.Map[String, A] = {
    val map = new ju.LinkedHashMap[String, A]
    pairs.foreach { case (key, value) => map.put(key, value) }
    map
  }

  def seq[A](items: java.lang.Iterable[A]): IndexedSeq[A] = {
    val builder = Vector.newBuilder[A]
    items.forEach(item => builder += item)
    builder.result()
  }

  def pairs[A](map: ju.Map[String, A]): IndexedSeq[(String, A)] =
    seq(map.entrySet).map(entry => entry.getKey -> entry.getValue)

  /** None and null leave an attribute out, and a collection is a tuple. */
  def options(pairs: Iterable[(String, Any)]): ju.Map[String, Any] =
    map(pairs.map { case (key, value) => key -> attribute(value) })

  private def attribute(value: Any): Any = value match {
    case option: Option[_]  => option.map(attribute).orNull
    case items: Iterable[_] => list(items)
    case _                  => value
  }

  /** MXNet's callers pass null for no entries. */
  def orEmpty[A](map: collection.Map[String, A]): Map[String, A] =
    if (map == null) Map.empty else map.toMap

  def arrays(arrays: Iterable[NDArray]): ju.List[javaapi.NDArray] =
    list(if (arrays == null) Nil else arrays.map(_.peer))

  def named(arrays: Iterable[(String, NDArray)]): ju.Map[String, javaapi.NDArray] =
    map(arrays.map { case (name, array) => name -> array.peer })

  def inputs(inputs: Iterable[DataDesc]): ju.List[javaapi.DataDesc] = list(inputs.map(_.peer))
}
