package ai.moxie

import scala.language.implicitConversions

/** Values for a symbol's variables. A sequence, an array or a map becomes one by itself. */
final class PerName[+A] private (
    values: Seq[String] => Either[collection.Seq[A], Iterable[(String, A)]]) {
  private[moxie] def resolve(names: Seq[String], needsAll: Boolean): Map[String, A] = {
    val pairs = values(names).left.map { ordered =>
      val fits = if (needsAll) ordered.size == names.size else ordered.size <= names.size
      require(fits, s"expected a value for each of ${names.mkString(", ")}, found ${ordered.size}")
      names.zip(ordered)
    }
    pairs.merge.filter(_._2 != null).toMap
  }
}

object PerName {
  implicit def fromSeq[A](values: collection.Seq[A]): PerName[A] = new PerName(_ => Left(values))
  implicit def fromArray[A](values: Array[A]): PerName[A] = fromSeq(values.toVector)
  implicit def fromMap[A](values: collection.Map[String, A]): PerName[A] =
    new PerName(_ => Right(values))
  implicit def forAll(value: String): PerName[String] =
    new PerName(names => Right(names.map(_ -> value)))
}
